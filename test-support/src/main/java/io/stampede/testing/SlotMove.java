package io.stampede.testing;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** One slot of a cluster on its way to another primary. Closing it moves the keys that are left, and ends the move. */
public final class SlotMove implements AutoCloseable {

    private final String slot;
    private final RedisServer from;
    private final RedisServer to;
    private final List<RedisServer> primaries;

    SlotMove(int slot, RedisServer from, RedisServer to, List<RedisServer> primaries) {
        this.slot = Integer.toString(slot);
        this.from = from;
        this.to = to;
        this.primaries = primaries;
        expectOk(to.cli("CLUSTER", "SETSLOT", this.slot, "IMPORTING", RedisCluster.id(from)));
        expectOk(from.cli("CLUSTER", "SETSLOT", this.slot, "MIGRATING", RedisCluster.id(to)));
    }

    /** Moves the keys whose names match. It throws if the new primary has one of them already. */
    public void move(Predicate<String> wanted) {
        List<String> keys = from.cli("CLUSTER", "GETKEYSINSLOT", slot, "100000")
                .lines()
                .filter(wanted)
                .toList();
        if (!keys.isEmpty()) {
            List<String> command =
                    new ArrayList<>(List.of("MIGRATE", "127.0.0.1", "" + to.port(), "", "0", "10000", "KEYS"));
            command.addAll(keys);
            expectOk(from.cli(command.toArray(String[]::new)));
        }
    }

    @Override
    public void close() {
        move(key -> true);
        String owner = RedisCluster.id(to);
        expectOk(to.cli("CLUSTER", "SETSLOT", slot, "NODE", owner));
        primaries.forEach(primary -> primary.cli("CLUSTER", "SETSLOT", slot, "NODE", owner));
    }

    private static void expectOk(String answer) {
        if (!answer.equals("OK") && !answer.equals("NOKEY")) {
            throw new IllegalStateException(answer);
        }
    }
}
