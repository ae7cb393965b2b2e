package io.stampede.redis.protocol;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.stampede.core.concurrent.Futures;
import io.stampede.redis.protocol.Command.CommandPart;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Handles the replies of scripts that answer for one entry after another, where one request was not enough. */
final class EntryReplies {

    /** A script asks again only if other callers add groups to the entry between two rounds. */
    private static final int MOST_ROUNDS = 16;

    private EntryReplies() {}

    /** Whether the script did nothing, because an entry is in groups that the call did not name. See groups.lua. */
    static boolean asksForGroups(List<?> reply) {
        return (Long) reply.get(0) == 0;
    }

    /** The same command, which also names the groups that this reply asks for. */
    static Command withGroups(Command command, List<?> reply, int round) {
        if (round >= MOST_ROUNDS) {
            throw new IllegalStateException("An entry's groups keep changing");
        }
        List<CommandPart> targets = new ArrayList<>();
        command.targets().forEach(target -> targets.add(target.touchingOnly(new ArrayList<>(target.touches))));
        for (int i = 1; i < reply.size(); i += 2) {
            CommandPart target = targets.get(((Long) reply.get(i)).intValue() - 1);
            target.touches.add(new String((byte[]) reply.get(i + 1), ISO_8859_1));
        }
        return command.on(targets);
    }

    /**
     * Joins the replies for the parts of a command. The result has the latest of their times, which makes a value seem
     * older and never younger. If any part was refused, so was the whole.
     */
    static CompletableFuture<List<?>> joined(List<CompletableFuture<List<?>>> parts) {
        if (parts.size() == 1) {
            return parts.get(0);
        }
        return Futures.all(List.copyOf(parts)).thenApply(ignored -> {
            List<Object> items = new ArrayList<>(List.of(0L));
            long latest = 0;
            boolean refused = false;
            for (CompletableFuture<List<?>> part : parts) {
                List<?> reply = part.join();
                long time = (Long) reply.get(0);
                refused |= time < 0;
                latest = Math.max(latest, Math.abs(time));
                items.addAll(reply.subList(1, reply.size()));
            }
            items.set(0, refused ? -latest : latest);
            return items;
        });
    }
}
