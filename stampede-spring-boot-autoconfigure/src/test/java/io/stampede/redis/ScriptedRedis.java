package io.stampede.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.stampede.fixture.ManualTime;
import io.stampede.redis.client.RedisDriver;
import io.stampede.redis.protocol.Command;
import io.stampede.redis.protocol.Script;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * A driver that gives the replies which a test has set, at once and on the caller's thread, and records what the node
 * sends. It keeps no roster and runs no script: what the scripts do is tested on a real server.
 */
final class ScriptedRedis implements RedisDriver {

    /** One heartbeat as it was sent. A lease of -1 leaves the roster. */
    record Beat(long millis, long lease, boolean lead, long allSentAt, long logAfter, String forgets) {}

    /** What one partition answers, and what it has been sent. */
    static final class Shard {

        final List<Beat> beats = new ArrayList<>();

        /** The lines of the evictions that were answered, such as {@code EVICT products 1}. */
        final List<String> evicted = new ArrayList<>();

        String epoch = "aa";
        long evictions;
        long rewound;
        long unverifiedSince;
        String log = "";
        LongFunction<String> reviewAt = now -> "";
        int nodes = 1;
        boolean refusesEvictions;
        RuntimeException error;

        private final List<Runnable> held = new ArrayList<>();
        private boolean silent;

        void fallSilent() {
            silent = true;
        }

        /** Answers again, beginning with the commands that came meanwhile. */
        void resume() {
            silent = false;
            List<Runnable> late = List.copyOf(held);
            held.clear();
            late.forEach(Runnable::run);
        }

        Beat lastBeat() {
            return beats.get(beats.size() - 1);
        }
    }

    final List<Shard> shards;
    boolean deliversMessages = true;
    int closedConnections;

    private final ManualTime time;
    private Consumer<String> listener = message -> {};

    ScriptedRedis(int partitions, ManualTime time) {
        this.time = time;
        shards = Stream.generate(Shard::new).limit(partitions).toList();
    }

    /** Redis's clock, in microseconds. */
    long now() {
        return 1_800_000_000_000_000L + time.now() / 1000;
    }

    @Override
    public boolean isCluster() {
        return shards.size() > 1;
    }

    @Override
    public Executor newConnectThreads() {
        return Runnable::run;
    }

    @Override
    public Subscription subscribe(List<String> channels, Consumer<String> messages, Runnable onGap) {
        listener = messages;
        return () -> listener = message -> {};
    }

    @Override
    public Connection connect() {
        return new Connection() {
            private boolean used;

            @Override
            public CompletableFuture<List<?>> run(Command command) {
                // The check of the server has a connection and a thread of its own, and finds nothing wrong.
                if (command.script() == Script.CHECK) {
                    return CompletableFuture.completedFuture(List.of());
                }
                used = true;
                return receive(command);
            }

            @Override
            public boolean reroute(int partition, String key) {
                return isCluster();
            }

            @Override
            public void publish(String channel, String message) {}

            @Override
            public void close() {
                if (used) {
                    closedConnections++;
                }
            }
        };
    }

    private CompletableFuture<List<?>> receive(Command command) {
        Shard shard = shards.get(command.partition());
        // The first three arguments are those of common.lua.
        List<String> arguments = Stream.of(command.arguments())
                .skip(3)
                .map(bytes -> new String(bytes, UTF_8))
                .toList();
        Supplier<List<?>> answer = switch (command.script()) {
            case HEARTBEAT -> heartbeat(shard, arguments);
            case REMOVE -> () -> eviction(shard, arguments);
            default -> throw new AssertionError("No reply is scripted for " + command.script());
        };
        if (shard.error != null) {
            return CompletableFuture.failedFuture(shard.error);
        }
        return CompletableFuture.supplyAsync(answer, shard.silent ? shard.held::add : Runnable::run);
    }

    private Supplier<List<?>> heartbeat(Shard shard, List<String> arguments) {
        long lease = Long.parseLong(arguments.get(2));
        boolean leaves = lease < 0;
        Beat beat = new Beat(
                time.now() / 1_000_000,
                lease,
                arguments.get(3).equals("1"),
                leaves ? 0 : Long.parseLong(arguments.get(6)),
                leaves || arguments.get(12).equals("0") ? -1 : Long.parseLong(arguments.get(11)),
                leaves ? "" : arguments.get(7));
        boolean reviews = !leaves && arguments.get(8).equals("1");
        shard.beats.add(beat);
        return () -> {
            if (beat.lead && deliversMessages) {
                listener.accept("P");
            }
            // The final zeros answer any key counts that the heartbeat has asked for.
            return items(
                    now(),
                    shard.epoch,
                    shard.evictions,
                    shard.rewound,
                    0L,
                    shard.unverifiedSince,
                    beat.logAfter >= 0 ? shard.log : "",
                    reviews ? shard.reviewAt.apply(now()) : "",
                    "",
                    (long) shard.nodes,
                    0L,
                    0L);
        };
    }

    private List<?> eviction(Shard shard, List<String> arguments) {
        if (shard.refusesEvictions) {
            throw new IllegalStateException("OOM command not allowed");
        }
        shard.evicted.addAll(arguments.get(5).strip().lines().toList());
        String number = Long.toString(++shard.evictions);
        listener.accept(String.join(" ", "E", arguments.get(4), shard.epoch, number, arguments.get(1), arguments.get(2))
                + arguments.get(5));
        return items(now(), shard.epoch, 0L, number, 0L);
    }

    private static List<?> items(Object... items) {
        return Stream.of(items)
                .map(item -> item instanceof String text ? text.getBytes(UTF_8) : item)
                .toList();
    }
}
