package io.stampede.redis.store;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.stampede.core.store.LateGroups;
import io.stampede.redis.client.Gathering;
import io.stampede.redis.client.RedisContext;
import io.stampede.redis.eviction.EvictionFeed.Position;
import io.stampede.redis.protocol.Command;
import io.stampede.redis.protocol.KeyLayout.Location;
import io.stampede.redis.protocol.Reply;
import io.stampede.redis.protocol.Script;
import io.stampede.redis.store.PendingClaim.Stamp;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads one store's entries from Redis, through read.lua.
 *
 * <p>Callers who want a key while a read of it is under way share the next read, so a hot key costs Redis one read for
 * each round trip. They cannot share the read that is under way, because it may have run before an eviction that has
 * since returned. Reads of different keys, and batches, share commands through a {@link Gathering}.
 */
final class EntryReader {

    /**
     * An entry as Redis had it.
     *
     * @param version the bytes of its version, one character each. It is empty if nothing has been written.
     * @param values one for each shape, which is a set of classes that a value uses beyond its declared type
     * @param position how far the partition's evictions had come, if the read asked for that and Redis could tell
     * @param elsewhere see {@link LateGroups#elsewhere}
     */
    record RawEntry(
            long serverTime,
            long sent,
            String version,
            List<String> groups,
            List<Long> tickets,
            List<byte[]> values,
            Position position,
            String elsewhere) {

        /** The same entry, once its groups in other partitions have been looked at. */
        RawEntry verified(boolean isValid, List<String> lateGroups) {
            List<String> all = Stream.concat(groups.stream(), lateGroups.stream())
                    .distinct()
                    .toList();
            return new RawEntry(serverTime, sent, version, all, tickets, isValid ? values : List.of(), position, "");
        }
    }

    /**
     * An entry to read.
     *
     * @param groups those that its caller expects it to be in. Any other group costs a second call.
     * @param ticket the ticket to claim if the entry is absent, or 0
     */
    record Wanted(Location location, List<String> groups, long ticket) {}

    /** Up to this size of values, callers share a read or a write. */
    static final long MOST_SHARED_BYTES = 256 * 1024;

    // These numbers say what the next item of the reply is. Any other number comes before the version.
    private static final long VALUE = 1;
    private static final long POSITION = 3;
    private static final long CLAIM = 4;
    private static final long ELSEWHERE = 5;

    private static final Pattern TICKET = Pattern.compile("t:[0-9]{1,18}");
    private static final Pattern EPOCH_AND_NUMBER = Pattern.compile("(\\p{XDigit}+) ([0-9]{1,18})");

    private final RedisContext redis;
    private final Object[] arguments;
    private final BooleanSupplier wantsPosition;
    private final TicketClaimer claimer;
    private final List<Gathering<Wanted, RawEntry>> gatherings;

    /** How large the next value may be. It rises at once to the size of any that is read, and falls slowly. */
    private final AtomicLong expectedBytes;
    /** Each key's latest read. A read is listed only once it is sent, so its reply or timeout is sure to come. */
    private final Map<String, SentRead> running = new ConcurrentHashMap<>();

    EntryReader(
            RedisContext redis,
            String variant,
            int maxValueBytes,
            BooleanSupplier wantsPosition,
            TicketClaimer claimer) {
        this.claimer = claimer;
        expectedBytes = new AtomicLong(Math.min(maxValueBytes, MOST_SHARED_BYTES));
        gatherings = redis.commands().gathering(this::call, entry -> expectedBytes.get(), MOST_SHARED_BYTES);
        this.redis = redis;
        this.wantsPosition = wantsPosition;
        arguments = Stream.of("v1:" + variant, "s:" + variant, "" + (maxValueBytes + StoredValue.HEADER_BYTES))
                .map(text -> text.getBytes(UTF_8))
                .toArray();
    }

    /** Reads entries of one partition. */
    CompletableFuture<List<RawEntry>> read(List<Wanted> entries) {
        Wanted entry = entries.get(0);
        if (entries.size() > 1) {
            return gatherings.get(entry.location.partition()).send(entries);
        }
        SentRead read = running.get(entry.location.key());
        return read == null || read.found.isDone() ? send(entry) : read.next();
    }

    private CompletableFuture<List<RawEntry>> send(Wanted entry) {
        Location location = entry.location;
        SentRead read = new SentRead(entry, gatherings.get(location.partition()).send(List.of(entry)));
        running.put(location.key(), read);
        read.found.whenComplete((found, failure) -> running.remove(location.key(), read));
        return read.found;
    }

    /** A read that is under way. Its monitor covers the making of the next. */
    private final class SentRead {

        private final Wanted entry;
        private final CompletableFuture<List<RawEntry>> found;
        private @Nullable CompletableFuture<List<RawEntry>> next;

        SentRead(Wanted entry, CompletableFuture<List<RawEntry>> found) {
            this.entry = entry;
            this.found = found;
        }

        /** A read of the same key that is sent when this one has ended, unless this one has timed out and Redis is still silent. */
        synchronized CompletableFuture<List<RawEntry>> next() {
            if (next == null) {
                next = found.handle((result, failure) -> failure != null
                                        && redis.partition(entry.location.partition())
                                                .isStalled()
                                ? CompletableFuture.<List<RawEntry>>failedFuture(failure)
                                : send(new Wanted(entry.location, entry.groups, 0)))
                        .thenCompose(Function.identity());
            }
            return next;
        }
    }

    private CompletableFuture<List<RawEntry>> call(int partition, List<Wanted> entries) {
        boolean claims = false;
        for (Wanted entry : entries) {
            claims |= entry.ticket != 0;
        }
        Command command =
                claims ? Command.withDeadline(Script.READ, partition) : new Command(Script.READ, partition).with(0);
        command.with(arguments).with(wantsPosition.getAsBoolean());
        if (claims) {
            claimer.addToRead(command);
        }
        for (Wanted entry : entries) {
            command.key(entry.location.key()).inGroups(entry.groups);
            if (claims) {
                claimer.addToRead(command, entry);
            }
        }
        expectedBytes.updateAndGet(bytes -> bytes * 7 / 8);
        return redis.commands().callIfOnline(command, entries, this::found);
    }

    private RawEntry found(Wanted entry, Reply reply) {
        String version = "";
        String elsewhere = "";
        Position position = Position.UNKNOWN;
        List<String> groups = new ArrayList<>(2);
        List<Long> tickets = new ArrayList<>(0);
        List<byte[]> values = new ArrayList<>(1);
        for (long items = reply.number(); items > 0; items--) {
            if (reply.isAtNumber()) {
                items--;
                long kind = reply.number();
                if (kind == VALUE) {
                    byte[] value = reply.bytes();
                    values.add(value);
                    expectedBytes.accumulateAndGet(value.length, Math::max);
                } else if (kind == POSITION) {
                    position = position(reply.text());
                } else if (kind == ELSEWHERE) {
                    elsewhere = reply.text();
                } else if (kind == CLAIM) {
                    items -= 2;
                    readClaim(entry, reply, tickets);
                } else {
                    version = new String(reply.bytes(), ISO_8859_1);
                }
                continue;
            }
            String item = reply.text();
            if (item.startsWith("g:")) {
                groups.add(item.substring(2));
            } else if (TICKET.matcher(item).matches()) {
                long ticket = Long.parseLong(item.substring(2));
                tickets.add(ticket);
                if (ticket != 0 && ticket == entry.ticket) {
                    claimer.offer(entry, reply, null, false);
                }
            }
        }
        return new RawEntry(reply.serverTime(), reply.sent(), version, groups, tickets, values, position, elsewhere);
    }

    /** Reads the answer of claim.lua. The ticket is another caller's if the command has named the entry twice. */
    private void readClaim(Wanted entry, Reply reply, List<Long> tickets) {
        String granted = reply.text();
        long evictionAge = reply.nanos();
        String position = reply.text();
        if (granted.isEmpty()) {
            return;
        }
        long ticket = Long.parseLong(granted);
        tickets.add(ticket);
        if (ticket == entry.ticket) {
            Stamp stamp = position.isEmpty()
                    ? null
                    : new Stamp(reply.received() - evictionAge, entry.location.partition(), position(position));
            claimer.offer(entry, reply, stamp, true);
        }
    }

    private static Position position(String text) {
        Matcher parts = EPOCH_AND_NUMBER.matcher(text);
        return parts.matches() ? new Position(parts.group(1), Long.parseLong(parts.group(2))) : Position.UNKNOWN;
    }
}
