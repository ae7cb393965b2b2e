package io.stampede.redis.protocol;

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

    /** Sends one request to Redis as it is. */
    public interface Sender {
        CompletableFuture<List<?>> send(Command request);
    }

    /** By how long bookkeeping keys outlast the entries. */
    private static final Duration MARGIN = Duration.ofHours(1);

    private final AtomicLong keepMillis = new AtomicLong(MARGIN.toMillis());

    /** Makes the bookkeeping keys outlast entries that live this long. */
    public void outlast(Duration life) {
        // A value that stays in the process leaves a waiver in Redis, for its life and at most an hour more.
        Duration waiver = life.compareTo(MARGIN) < 0 ? life : MARGIN;
        keepMillis.accumulateAndGet(life.plus(waiver).plus(MARGIN).toMillis(), Math::max);
    }

    public CompletableFuture<List<?>> run(Sender sender, Command command) {
        return run(sender, command.keeping(keepMillis.get()), 0);
    }

    private static CompletableFuture<List<?>> run(Sender sender, Command command, int round) {
        if (command.script().kind() != Script.ScriptKind.ENTRIES
                || command.targets().size() == 1) {
            return request(sender, command, round);
        }
        return EntryReplies.joined(command.split().stream()
                .map(part -> request(sender, part, round))
                .toList());
    }

    private static CompletableFuture<List<?>> request(Sender sender, Command command, int round) {
        return sender.send(command)
                .exceptionallyCompose(failure -> MovingSlot.caused(failure)
                        ? new MovingSlot(sender).run(command)
                        : CompletableFuture.failedFuture(failure))
                .thenCompose(reply -> EntryReplies.asksForGroups(reply)
                        ? run(sender, EntryReplies.withGroups(command, reply, round), round + 1)
                        : CompletableFuture.completedFuture(reply));
    }
}
