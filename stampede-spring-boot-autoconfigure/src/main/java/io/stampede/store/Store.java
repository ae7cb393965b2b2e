package io.stampede.store;

import io.stampede.concurrent.WaitStrategy;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * Holds one cache's entries of one value type, and fences the loads that fill them.
 *
 * <p>A load first gets a {@link Ticket}, and its write needs that ticket. An eviction, or the write of a load that began
 * later, voids it. Every ticket that is granted ends in {@link #write} or {@link #abandon}.
 *
 * <p>Lists are answered element for element. No future fails because a server is away: the store falls back instead.
 */
public interface Store {

    /** Stands in {@link Claim#began} for a transaction whose start Stampede did not see. */
    long UNKNOWN_START = Long.MIN_VALUE + 1;

    /** The key's slot, if this node has one. It does no I/O and allocates nothing. */
    @Nullable
    KeyState peek(Object key);

    /** The key's slot, made if need be. */
    KeyState keyState(Object key);

    /** A live view of all slots, by key. */
    Map<Object, KeyState> keyStates();

    /** About how many keys are in use, over the whole fleet where there is one. */
    long keys();

    CompletableFuture<List<Lookup>> read(List<Address> addresses, WaitStrategy waitStrategy);

    CompletableFuture<List<Admission>> admit(List<Claim> claims, WaitStrategy waitStrategy);

    /** Takes a value's present state, for storing and for handing to other callers. */
    PreparedValue prepare(@Nullable Object value);

    /** Answers whether each value was stored. */
    CompletableFuture<List<Boolean>> write(List<Write> writes, WaitStrategy waitStrategy);

    /** Gives tickets up. Callers with a value to fall back on should then not load for {@code pause} nanoseconds. */
    CompletableFuture<?> abandon(List<Ticket> tickets, long pause);

    /** Lets others load these keys, while the tickets stay good. */
    void releaseLease(List<Ticket> tickets);

    /**
     * What a read found.
     *
     * @param entry which may have expired
     * @param tickets the ids of the tickets that were still good
     */
    record Lookup(@Nullable Entry entry, Set<Long> tickets) {}

    /** The right of one load to store its result. */
    record Ticket(long id, Address address) {

        /** Ids have at most 18 digits, and are never 0. */
        public static Ticket random(Address address) {
            return new Ticket(ThreadLocalRandom.current().nextLong(1, 1_000_000_000_000_000_000L), address);
        }
    }

    /**
     * A request for a ticket.
     *
     * @param seen the entry that the load is to replace
     * @param began when the load's transaction began, if it has one
     * @param ready whether the load can start at once. If not, it only reserves the key, and claims again with its permit.
     * @param replaces the id of this node's ticket whose lease is to be taken over, or 0
     */
    record Claim(
            Ticket ticket,
            @Nullable Entry seen,
            Need need,
            @Nullable Long began,
            boolean ready,
            long replaces) {}

    /** How badly a caller needs a load. */
    enum Need {
        /** They have a value to serve. */
        REFRESH,
        /** They have a value to serve only if the load fails. */
        FALLBACK,
        /** They have nothing. */
        COLD
    }

    /** The answer to a {@link Claim}. */
    sealed interface Admission {

        enum Verdict implements Admission {
            GRANTED,
            /** Somebody has written since the caller looked. */
            REFRESHED,
            /** The key may have been evicted since the transaction began, so its snapshot is not to be shared. */
            OUTDATED
        }

        /**
         * It is somebody else's turn.
         *
         * @param freed completes when it is worth trying again; unless the claim was a refresh, which does not wait
         * @param reserved whether the holder still waits for a permit, so that a ready claim would pass them
         */
        record Held(CompletableFuture<?> freed, boolean reserved) implements Admission {}

        /** Another node's load has failed, and this many nanoseconds of its pause are left. */
        record BackedOff(long pause) implements Admission {}

        /** The load must not run at all. */
        record Denied(RuntimeException reason) implements Admission {}
    }

    /** A value as a store took it. */
    interface PreparedValue {

        /** Why the value cannot be stored, if it cannot. */
        @Nullable
        String refusal();

        /** Whether {@link #content} can be given to other callers. */
        boolean isShareable();

        /** The value, or {@link CopyOnRead} of it. */
        @Nullable
        Object content();
    }

    record Write(Ticket ticket, PreparedValue prepared, Lifetime lifetime) {}
}
