package io.stampede.redis;

import io.stampede.engine.Change;
import io.stampede.key.Keys;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.List;

/**
 * An eviction as the other nodes hear of it: a head that the script writes, then a line for each change. Nodes of every
 * release must understand it.
 *
 * @param number its place among the evictions of its partition and epoch
 * @param id what a confirmation quotes
 */
record Announcement(int partition, String epoch, long number, String sender, String id, List<Change> changes) {

    /** The line for a change, with the line break before it. */
    static String line(Change change) {
        if (change instanceof Change.Drop drop) {
            return "\nDROP " + drop.group();
        }
        Change.Evict evict = (Change.Evict) change.removal();
        return (change instanceof Change.Expire ? "\nEXPIRE " : "\nEVICT ") + Layout.name(evict.cache()) + " "
                + Keys.print(evict.key());
    }

    static Announcement parse(String message) {
        List<String> lines = List.of(message.split("\n", -1));
        String[] head = lines.get(0).split(" ", -1);
        return new Announcement(
                Integer.parseInt(head[1]),
                head[2],
                Long.parseLong(head[3]),
                head[4],
                head[5],
                lines.stream().skip(1).map(Announcement::change).toList());
    }

    private static Change change(String line) {
        if (line.startsWith("DROP ")) {
            return new Change.Drop(line.substring("DROP ".length()));
        }
        String[] parts = line.split(" ", 3);
        String cache = URLDecoder.decode(parts[1], StandardCharsets.UTF_8);
        Object key = Keys.parse(parts[2]);
        return parts[0].equals("EXPIRE") ? new Change.Expire(cache, key) : new Change.Evict(cache, key);
    }
}
