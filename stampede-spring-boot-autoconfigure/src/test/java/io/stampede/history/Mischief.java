package io.stampede.history;

import static org.awaitility.Awaitility.await;

import io.stampede.core.store.Backend;
import io.stampede.faults.NodeClock;
import io.stampede.fixture.Database;
import io.stampede.fixture.Node;
import io.stampede.history.History.Fault;
import io.stampede.history.History.Fault.Effect;
import io.stampede.testing.RedisProxy;
import io.stampede.testing.RedisServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** Inflicts faults one at a time, and records those that the checker must know of. */
record Mischief(RedisServer redis, List<Victim> victims, History history, Random random) {

    enum Kind {
        KILL,
        FREEZE,
        CUT_OFF,
        FLUSH,
        SCRIPT_FLUSH,
        KILL_SUBSCRIPTIONS,
        HOLD_SUBSCRIPTION,
        DELAY,
        PAUSE
    }

    record Victim(int number, Node node, RedisProxy network, NodeClock clock) {

        /** The look-up comes after every command that is still under way, so none of those can fail later. */
        boolean isBack() {
            node.cache(Rows.Cache.BRIEF.name()).contains(-1);
            return node.redis().state() == Backend.ConnectionState.UP;
        }
    }

    void inflict(Kind kind) {
        Victim one = victims.get(random.nextInt(victims.size()));
        long start = System.nanoTime();
        switch (kind) {
            case KILL -> {
                forAWhile(redis::kill, redis::restart);
                record(Effect.EMPTIED, victims, start);
                awaitReturn(victims, start);
            }
            case FREEZE -> {
                forAWhile(redis::freeze, redis::thaw);
                awaitReturn(victims, start);
            }
            case CUT_OFF -> {
                forAWhile(one.network::holdAll, one.network::mend);
                awaitReturn(List.of(one), start);
            }
            case FLUSH -> {
                redis.cli("FLUSHALL");
                record(Effect.EMPTIED, victims, start);
            }
            case SCRIPT_FLUSH -> redis.cli("SCRIPT", "FLUSH");
            case KILL_SUBSCRIPTIONS -> redis.cli("CLIENT", "KILL", "TYPE", "pubsub");
            case HOLD_SUBSCRIPTION -> forAWhile(one.network::holdSubscriptions, one.network::mend);
            case DELAY ->
                forAWhile(() -> one.network.delay(Duration.ofMillis(random.nextInt(5, 25))), one.network::mend);
            case PAUSE -> {
                forAWhile(one.clock::pause, one.clock::resume);
                record(Effect.PAUSED, List.of(one), start);
            }
        }
        Database.pause(Duration.ofMillis(random.nextInt(150, 500)));
    }

    /** Some faults end before any lease or deadline does, and most outlast them. */
    private void forAWhile(Runnable harm, Runnable mend) {
        harm.run();
        try {
            Database.pause(
                    Duration.ofMillis(random.nextInt(4) == 0 ? random.nextInt(1000) : random.nextInt(1100, 1500)));
        } finally {
            mend.run();
        }
    }

    private void awaitReturn(List<Victim> cutOff, long start) {
        List<Victim> away = new ArrayList<>(cutOff);
        await("every node is back").until(() -> {
            List<Victim> back = away.stream().filter(Victim::isBack).toList();
            record(Effect.CUT_OFF, back, start);
            away.removeAll(back);
            return away.isEmpty();
        });
    }

    private void record(Effect effect, List<Victim> hit, long start) {
        hit.forEach(victim -> history.faults().add(new Fault(victim.number, effect, start, System.nanoTime())));
    }
}
