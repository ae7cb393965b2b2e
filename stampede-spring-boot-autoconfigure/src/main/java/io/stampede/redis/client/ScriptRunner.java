package io.stampede.redis.client;

import io.stampede.redis.client.RedisDriver.Connection;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Runs one command, in as many requests as that takes. Nearly always it takes one. It takes more if the command has too
 * many arguments, if an entry is in a group that the command did not name, or if a cluster is moving the partition's
 * slot. The caller gets one reply in every case. The class has no lock.
 */
public final class ScriptRunner {

    /** By how long bookkeeping keys outlast the entries. */
    private static final Duration MARGIN = Duration.ofHours(1);

    private final AtomicLong keepMillis = new AtomicLong(MARGIN.toMillis());

    /** Makes the bookkeeping keys outlast entries that live this long. */
    public void outlast(Duration life) {
        // A value that stays in the process leaves a waiver in Redis, for its life and at most an hour more.
        Duration waiver = life.compareTo(MARGIN) < 0 ? life : MARGIN;
        keepMillis.accumulateAndGet(life.plus(waiver).plus(MARGIN).toMillis(), Math::max);
    }

    CompletableFuture<List<?>> run(Connection connection, Command command) {
        return run(connection, command.keeping(keepMillis.get()), 0);
    }

    private static CompletableFuture<List<?>> run(Connection connection, Command command, int round) {
        if (command.script().kind() != Script.Kind.ENTRIES || command.targets().size() == 1) {
            return request(connection, command, round);
        }
        return EntryReplies.joined(command.split().stream()
                .map(part -> request(connection, part, round))
                .toList());
    }

    private static CompletableFuture<List<?>> request(Connection connection, Command command, int round) {
        return connection
                .run(command)
                .exceptionallyCompose(failure -> MovingSlot.caused(failure)
                        ? new MovingSlot(connection).run(command)
                        : CompletableFuture.failedFuture(failure))
                .thenCompose(reply -> EntryReplies.asksForGroups(reply)
                        ? run(connection, EntryReplies.withGroups(command, reply, round), round + 1)
                        : CompletableFuture.completedFuture(reply));
    }
}
