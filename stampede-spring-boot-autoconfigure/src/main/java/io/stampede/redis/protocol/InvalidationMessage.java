package io.stampede.redis.protocol;

import io.stampede.core.store.Change;
import io.stampede.objects.key.Keys;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/**
 * The message that tells all nodes of an eviction: a header that announce.lua writes, then one line of text for each
 * change. Nodes of every release must understand it.
 *
 * @param number counts the evictions of this partition and epoch, so that a node can tell if it has missed one
 * @param id names the eviction in the acknowledgements that nodes send back
 * @param lines the changes as {@link #lines(List)} writes them. They are parsed on demand, since the sender has no need
 *     to read its own.
 */
public record InvalidationMessage(int partition, String epoch, long number, String sender, String id, String lines) {

    private static final Pattern BETWEEN_MESSAGES = Pattern.compile("\n(?=E )");

    /** Writes one line of text for each change, each with a line break before it. */
    public static String lines(List<Change> changes) {
        StringBuilder lines = new StringBuilder();
        for (Change change : changes) {
            if (change instanceof Change.EvictGroup evictGroup) {
                lines.append("\nDROP ").append(evictGroup.group());
            } else {
                Change.Evict evict = (Change.Evict) change.removal();
                lines.append(change instanceof Change.Expire ? "\nEXPIRE " : "\nEVICT ")
                        .append(KeyLayout.name(evict.cache()))
                        .append(' ')
                        .append(Keys.print(evict.key()));
            }
        }
        return lines.toString();
    }

    /** Parses the messages that a heartbeat has brought from Redis's log. */
    public static List<InvalidationMessage> parseAll(String messages) {
        return messages.isEmpty()
                ? List.of()
                : BETWEEN_MESSAGES
                        .splitAsStream(messages)
                        .map(InvalidationMessage::parse)
                        .toList();
    }

    public static InvalidationMessage parse(String message) {
        int end = endOfLine(message, 0);
        String[] head = message.substring(0, end).split(" ", -1);
        return new InvalidationMessage(
                Integer.parseInt(head[1]), head[2], Long.parseLong(head[3]), head[4], head[5], message.substring(end));
    }

    public List<Change> changes() {
        List<Change> changes = new ArrayList<>();
        String name = "";
        String cache = "";
        for (int start = 1, end; start <= lines.length(); start = end + 1) {
            end = endOfLine(lines, start);
            int subject = lines.indexOf(' ', start) + 1;
            if (lines.startsWith("DROP ", start)) {
                changes.add(new Change.EvictGroup(lines.substring(subject, end)));
                continue;
            }
            if (name.isEmpty() || !lines.startsWith(name, subject)) {
                name = lines.substring(subject, lines.indexOf(' ', subject) + 1);
                cache = URLDecoder.decode(name.substring(0, name.length() - 1), StandardCharsets.UTF_8);
            }
            Object key = Keys.parse(lines.substring(subject + name.length(), end));
            changes.add(
                    lines.startsWith("EXPIRE ", start) ? new Change.Expire(cache, key) : new Change.Evict(cache, key));
        }
        return changes;
    }

    private static int endOfLine(String text, int from) {
        int end = text.indexOf('\n', from);
        return end < 0 ? text.length() : end;
    }
}
