package io.stampede.redis.store;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.stampede.concurrent.Futures;
import io.stampede.redis.client.Command;
import io.stampede.redis.client.KeyLayout.Location;
import io.stampede.redis.client.RedisAvailability;
import io.stampede.redis.client.Reply;
import io.stampede.redis.client.Script;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Fetches one store's entries. However many callers want one key, it has one read under way and one waiting, which they
 * share. Nobody shares a read that was sent before they came: it could be older than an eviction that they have seen.
 */
final class EntryReader {

    /**
     * An entry as Redis had it.
     *
     * @param version a character for each of its bytes; empty if there has been no write
     * @param values one for each shape
     */
    record Found(
            long serverTime, long sent, String version, List<String> groups, List<Long> tickets, List<byte[]> values) {}

    private static final long VALUE = 1;

    /** Marks a key with a read under way and nobody waiting for the next. */
    private static final CompletableFuture<List<Found>> NOBODY = new CompletableFuture<>();

    private final RedisAvailability availability;
    private final Object[] arguments;
    private final Map<String, CompletableFuture<List<Found>>> waiting = new ConcurrentHashMap<>();

    EntryReader(RedisAvailability availability, String variant, int maxValueBytes) {
        this.availability = availability;
        arguments = Stream.of("v1:" + variant, "s:" + variant, "" + (maxValueBytes + StoredValue.HEADER_BYTES))
                .map(text -> text.getBytes(UTF_8))
                .toArray();
    }

    CompletableFuture<List<Found>> read(List<Location> locations) {
        if (locations.size() == 1) {
            Location location = locations.get(0);
            CompletableFuture<List<Found>> next = waiting.compute(
                    location.key(),
                    (key, present) ->
                            present == null ? NOBODY : present == NOBODY ? new CompletableFuture<>() : present);
            return next == NOBODY ? readThenNext(location) : next;
        }
        Found[] found = new Found[locations.size()];
        return availability
                .callEach(
                        IntStream.range(0, found.length).boxed().toList(),
                        index -> locations.get(index).partition(),
                        (partition, part) ->
                                command(part.stream().map(locations::get).toList()),
                        (part, reply) -> part.forEach(index -> found[index] = found(reply)))
                .thenApply(ignored -> Arrays.asList(found));
    }

    private CompletableFuture<List<Found>> readThenNext(Location location) {
        CompletableFuture<Reply> reply = availability.isOnline()
                ? availability.call(command(List.of(location)))
                : CompletableFuture.failedFuture(new IllegalStateException("Redis is out"));
        return reply.thenApply(answer -> List.of(found(answer))).whenComplete((found, failure) -> {
            AtomicReference<CompletableFuture<List<Found>>> next = new AtomicReference<>(NOBODY);
            waiting.compute(location.key(), (key, present) -> {
                next.set(present);
                return present == NOBODY ? null : NOBODY;
            });
            if (next.get() != NOBODY) {
                Futures.forward(readThenNext(location), next.get());
            }
        });
    }

    private Command command(List<Location> locations) {
        Command command = new Command(Script.READ, locations.get(0).partition()).with(arguments);
        locations.forEach(location -> command.key(location.key()));
        return command;
    }

    private static Found found(Reply reply) {
        String version = "";
        List<String> groups = new ArrayList<>(2);
        List<Long> tickets = new ArrayList<>(0);
        List<byte[]> values = new ArrayList<>(1);
        for (long items = reply.number(); items > 0; items--) {
            if (reply.isAtNumber()) {
                items--;
                if (reply.number() == VALUE) {
                    values.add(reply.bytes());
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
        return new Found(reply.serverTime(), reply.sent(), version, groups, tickets, values);
    }
}
