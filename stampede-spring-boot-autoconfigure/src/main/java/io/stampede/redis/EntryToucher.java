package io.stampede.redis;

import io.stampede.core.concurrent.Time;
import io.stampede.core.store.Count;
import io.stampede.core.store.Counts;
import io.stampede.core.store.Entry;
import io.stampede.core.store.KeyState;
import io.stampede.core.store.Store;
import io.stampede.redis.client.RedisContext;
import io.stampede.redis.protocol.Command;
import io.stampede.redis.protocol.KeyLayout;
import io.stampede.redis.protocol.Script;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * Tells Redis which entries are being read from near copies. Redis sees none of those reads, so under an LRU or LFU policy
 * a full server would drop the hottest entries first.
 *
 * <p>A hit does nothing for this. Every two seconds a <em>pass</em> goes over the keys of each store that has had hits, and
 * touches those that were read in the last two to four seconds, with their groups. Each tick does a bounded part of the
 * passes, so a pass over very many keys takes longer. The class has no lock, and only the timer calls {@link #tick}.
 */
final class EntryToucher {

    static final Duration TICK = Duration.ofMillis(100);

    private static final long BETWEEN_PASSES = Duration.ofSeconds(2).toNanos();
    private static final int MOST_KEYS_PER_TICK = 5000;

    /** The nodes divide this among them, so that the cost to Redis does not grow with the fleet. */
    private static final int MOST_TOUCHES_PER_TICK = 500;

    private static final class TouchedStore {

        final String name;
        final Store store;
        final Counts counts;
        Iterator<Map.Entry<Object, KeyState>> pass = Collections.emptyIterator();
        long nextPass = Long.MIN_VALUE;
        long hitsAtPass;

        TouchedStore(String name, Store store, Counts counts) {
            this.name = name;
            this.store = store;
            this.counts = counts;
        }

        void beginPassIfDue(long now) {
            if (pass.hasNext() || now < nextPass) {
                return;
            }
            nextPass = now + BETWEEN_PASSES;
            long hits = counts.get(Count.HIT) + counts.get(Count.STALE_HIT);
            pass = hits == hitsAtPass
                    ? Collections.emptyIterator()
                    : store.keyStates().entrySet().iterator();
            hitsAtPass = hits;
        }
    }

    private final RedisContext redis;
    private final Time time;

    /** A store goes to the back after its turn, so that a large one cannot keep the others waiting. */
    private final Queue<TouchedStore> stores = new ConcurrentLinkedQueue<>();

    EntryToucher(RedisContext redis, Time time) {
        this.redis = redis;
        this.time = time;
    }

    void add(String cache, Store store, Counts counts) {
        stores.add(new TouchedStore(KeyLayout.name(cache), store, counts));
    }

    void tick() {
        long now = time.now();
        int keys = MOST_KEYS_PER_TICK;
        int touches = Math.max(
                1, MOST_TOUCHES_PER_TICK / Math.max(1, redis.partitions().nodes()));
        Map<Integer, Command> commands = new HashMap<>();
        for (int turns = stores.size(); turns > 0 && keys > 0 && touches > 0; turns--) {
            TouchedStore watched = stores.remove();
            stores.add(watched);
            watched.beginPassIfDue(now);
            for (; keys > 0 && touches > 0 && watched.pass.hasNext(); keys--) {
                Map.Entry<Object, KeyState> next = watched.pass.next();
                KeyState state = next.getValue();
                Entry entry = state.readRate(now) > 0 && state.hitsSinceLoad() > 0 ? state.current(now) : null;
                if (entry != null) {
                    KeyLayout.Location location = redis.layout().entry(watched.name, next.getKey());
                    commands.computeIfAbsent(location.partition(), partition -> new Command(Script.TOUCH, partition))
                            .key(location.key())
                            .inGroups(entry.validity().groupNames());
                    touches--;
                }
            }
        }
        commands.forEach(this::send);
    }

    /** Nothing waits for the reply, because the next pass makes up for a failure. */
    private void send(int partition, Command command) {
        if (redis.partition(partition).isOnline() && !redis.partition(partition).isStalled()) {
            redis.commands().send(command, 1);
        }
    }
}
