package io.stampede.redis.store;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.stampede.redis.client.RedisContext;
import io.stampede.redis.eviction.EvictionFeed.Position;
import io.stampede.redis.protocol.Command;
import io.stampede.redis.protocol.KeyLayout.Location;
import io.stampede.redis.protocol.Reply;
import io.stampede.redis.protocol.Script;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads one store's entries from Redis, through read.lua.
 *
 * <p>Callers who want a key while a read of it is under way share the next read, so a hot key costs Redis one read for
 * each round trip. They cannot share the read that is under way, because it may have run before an eviction that has
 * since returned. Batches are not shared.
 */
final class EntryReader {

    /**
     * An entry as Redis had it.
     *
     * @param version the bytes of its version, one character each. It is empty if nothing has been written.
     * @param values one for each shape, which is a set of classes that a value uses beyond its declared type
     * @param position how far the partition's evictions had come, if the read asked for that and Redis could tell
     */
    record Found(
            long serverTime,
            long sent,
            String version,
            List<String> groups,
            List<Long> tickets,
            List<byte[]> values,
            Position position) {}

    /** An entry to read, with the groups that its caller expects it to be in. Any other group costs a second call. */
    record Wanted(Location location, List<String> groups) {}

    // These numbers say what the next item of the reply is. Any other number comes before the version.
    private static final long VALUE = 1;
    private static final long POSITION = 3;

    private static final Pattern EPOCH_AND_NUMBER = Pattern.compile("(\\p{XDigit}+) ([0-9]{1,18})");

    private final RedisContext redis;
    private final Object[] arguments;
    private final BooleanSupplier wantsPosition;
    /** Each key's latest read. A read is listed only once it is sent, so its reply or timeout is sure to come. */
    private final Map<String, SentRead> running = new ConcurrentHashMap<>();

    EntryReader(RedisContext redis, String variant, int maxValueBytes, BooleanSupplier wantsPosition) {
        this.redis = redis;
        this.wantsPosition = wantsPosition;
        arguments = Stream.of("v1:" + variant, "s:" + variant, "" + (maxValueBytes + StoredValue.HEADER_BYTES))
                .map(text -> text.getBytes(UTF_8))
                .toArray();
    }

    CompletableFuture<List<Found>> read(List<Wanted> entries) {
        if (entries.size() == 1) {
            Wanted entry = entries.get(0);
            SentRead read = running.get(entry.location.key());
            return read == null || read.found.isDone() ? send(entry) : read.next();
        }
        Found[] found = new Found[entries.size()];
        return redis.commands()
                .callEach(
                        IntStream.range(0, found.length).boxed().toList(),
                        index -> entries.get(index).location.partition(),
                        (partition, part) ->
                                command(part.stream().map(entries::get).toList()),
                        (part, reply) -> part.forEach(index -> found[index] = found(reply)))
                .thenApply(ignored -> Arrays.asList(found));
    }

    private CompletableFuture<List<Found>> send(Wanted entry) {
        Location location = entry.location;
        CompletableFuture<Reply> reply = redis.partition(location.partition()).isOnline()
                ? redis.commands().call(command(List.of(entry)))
                : CompletableFuture.failedFuture(new IllegalStateException("Redis is out"));
        SentRead read = new SentRead(entry, reply.thenApply(answer -> List.of(found(answer))));
        running.put(location.key(), read);
        read.found.whenComplete((found, failure) -> running.remove(location.key(), read));
        return read.found;
    }

    /** A read that is under way. Its monitor covers the making of the next. */
    private final class SentRead {

        private final Wanted entry;
        private final CompletableFuture<List<Found>> found;
        private @Nullable CompletableFuture<List<Found>> next;

        SentRead(Wanted entry, CompletableFuture<List<Found>> found) {
            this.entry = entry;
            this.found = found;
        }

        /** A read of the same key that is sent when this one has ended, unless this one has timed out and Redis is still silent. */
        synchronized CompletableFuture<List<Found>> next() {
            if (next == null) {
                next = found.handle((result, failure) -> failure != null
                                        && redis.partition(entry.location.partition())
                                                .isStalled()
                                ? CompletableFuture.<List<Found>>failedFuture(failure)
                                : send(entry))
                        .thenCompose(Function.identity());
            }
            return next;
        }
    }

    private Command command(List<Wanted> entries) {
        Command command = new Command(Script.READ, entries.get(0).location.partition())
                .with(arguments)
                .with(wantsPosition.getAsBoolean());
        entries.forEach(entry -> command.key(entry.location.key()).inGroups(entry.groups));
        return command;
    }

    private static Found found(Reply reply) {
        String version = "";
        Position position = Position.UNKNOWN;
        List<String> groups = new ArrayList<>(2);
        List<Long> tickets = new ArrayList<>(0);
        List<byte[]> values = new ArrayList<>(1);
        for (long items = reply.number(); items > 0; items--) {
            if (reply.isAtNumber()) {
                items--;
                long kind = reply.number();
                if (kind == VALUE) {
                    values.add(reply.bytes());
                } else if (kind == POSITION) {
                    position = position(reply.text());
                } else {
                    version = new String(reply.bytes(), ISO_8859_1);
                }
                continue;
            }
            String item = reply.text();
            if (item.startsWith("g:")) {
                groups.add(item.substring(2));
            } else if (item.matches("t:[0-9]{1,18}")) {
                tickets.add(Long.valueOf(item.substring(2)));
            }
        }
        return new Found(reply.serverTime(), reply.sent(), version, groups, tickets, values, position);
    }

    private static Position position(String text) {
        Matcher parts = EPOCH_AND_NUMBER.matcher(text);
        return parts.matches() ? new Position(parts.group(1), Long.parseLong(parts.group(2))) : Position.UNKNOWN;
    }
}
