package io.stampede.redis.protocol;

import io.stampede.core.concurrent.Futures;
import io.stampede.redis.protocol.Command.CommandPart;
import io.stampede.redis.protocol.ScriptRunner.Sender;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.springframework.core.NestedExceptionUtils;

/**
 * Runs one command while a cluster moves its slot to another server. Some of the slot's keys are then on each server, and
 * Redis refuses a script that names several unless it finds them all in one place. A script with one key always runs, on
 * the server that has the key. So the command is carried out in steps of one key each.
 *
 * <p>The class has no lock. An instance serves one command, and reads each group's token once for it.
 */
public final class MovingSlot {

    /** Redis says the first before a script runs, and the others when a script uses a key that it has just deleted. */
    private static final Pattern REFUSAL = Pattern.compile("TRYAGAIN|non local key|rehashing of slot");

    private static final int RETRIES = 2;

    private final Sender sender;
    private final Map<String, CompletableFuture<List<?>>> generations = new ConcurrentHashMap<>();

    MovingSlot(Sender sender) {
        this.sender = sender;
    }

    public static boolean caused(Throwable failure) {
        String message = NestedExceptionUtils.getMostSpecificCause(failure).getMessage();
        return message != null && REFUSAL.matcher(message).find();
    }

    CompletableFuture<List<?>> run(Command command) {
        return switch (command.script().kind()) {
            case ENTRIES ->
                EntryReplies.joined(command.targets().stream()
                        .map(target -> onEntry(command.on(List.of(target)), 0))
                        .toList());
            case EVICTION -> evict(command);
            case ONE_TARGET -> step(command.alone(command.targets().get(0), Map.of()), RETRIES);
        };
    }

    /**
     * Reads the tokens of an entry's groups, and gives them to the script. A group may be evicted in between. The script
     * then acts as if it had run just before that eviction, and what it stores is void, since no token ever comes back.
     */
    private CompletableFuture<List<?>> onEntry(Command command, int round) {
        CommandPart entry = command.targets().get(0);
        Map<String, CompletableFuture<List<?>>> asked = new HashMap<>();
        for (String group : entry.touches) {
            asked.put(group, generations.computeIfAbsent(group, unused -> generation(command, group)));
        }
        return Futures.all(List.copyOf(asked.values()))
                .thenCompose(ignored -> {
                    Map<String, byte[]> tokens = new HashMap<>();
                    asked.forEach((group, reply) ->
                            tokens.put(group, (byte[]) reply.join().get(1)));
                    return step(command.alone(entry, tokens), RETRIES);
                })
                .thenCompose(reply -> EntryReplies.asksForGroups(reply)
                        ? onEntry(EntryReplies.withGroups(command, reply, round), round + 1)
                        : CompletableFuture.completedFuture(reply));
    }

    private CompletableFuture<List<?>> generation(Command command, String group) {
        String fresh = command.script() == Script.ADMIT ? Tokens.random() : "";
        return step(command.step(Script.GENERATION, command.keyOf(group)).with(fresh), RETRIES);
    }

    /**
     * Stamps the buckets, deletes each key, and then announces the eviction. In that order, no transaction can store an
     * old value after the deletion, and no node can read one after the announcement. A put or an expiry only deletes.
     */
    private CompletableFuture<List<?>> evict(Command command) {
        return step(command.onlyTouching(KeyLayout.STAMPS), RETRIES)
                .thenCompose(stamped -> Futures.all(command.targets().stream()
                        .map(target -> step(command.step(Script.DELETE, target.key), RETRIES))
                        .toList()))
                .thenCompose(deleted -> step(command.onlyTouching(KeyLayout.ROSTER), RETRIES));
    }

    /** A script that deletes its key on the old server cannot make it again there. The retry goes to the new one. */
    private CompletableFuture<List<?>> step(Command command, int retries) {
        return sender.send(command)
                .exceptionallyCompose(failure -> retries > 0 && caused(failure)
                        ? step(command, retries - 1)
                        : CompletableFuture.failedFuture(failure));
    }
}
