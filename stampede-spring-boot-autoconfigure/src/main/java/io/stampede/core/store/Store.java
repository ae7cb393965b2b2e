package io.stampede.core.store;

import io.stampede.core.concurrent.Entropy;
import io.stampede.core.concurrent.WaitStrategy;
import io.stampede.objects.copy.CopyOnRead;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Holds one cache's entries of one value type, and keeps a load that began before an eviction from storing its result.
 *
 * <p>A load first gets a {@link Ticket} from {@link #admit}, and its write needs that ticket. An eviction voids the
 * ticket, and so does the write of a load that began later. Every granted ticket ends in {@link #write}, {@link
 * #abandon} or {@link #abandonUnstored}.
 *
 * <p>A method that takes a list answers with a list in the same order. No future fails because Redis is away: the store
 * works from this process instead.
 */
public interface Store {

    /** Stands in {@link Claim#began} for a transaction whose start Stampede did not see. */
    long UNKNOWN_START = Long.MIN_VALUE + 1;

    /** The key's state, if this node has any. Every hit calls this, so it does no I/O and allocates nothing. */
    @Nullable
    KeyState peek(Object key);

    /** The key's state, created if need be. */
    KeyState keyState(Object key);

    /** A live view of the states of all keys. */
    Map<Object, KeyState> keyStates();

    /** About how many keys are in use, over the whole fleet where there is one. */
    long keys();

    /**
     * Whether an entry should be loaded again although it is fresh, because its load may have read a replica that
     * lagged, or a fault may have kept its eviction from this node. The entry may still be served if no permit is spare.
     * Every hit calls this.
     */
    boolean isOverdue(Entry entry, long now);

    /** The entry that a write would make, so that its age can be judged beforehand. It must not be served. */
    Entry preview(Write write);

    /** Whether any entry may be due for a reload because of {@code replica-lag}. It spares a hit the look at an entry. */
    boolean mayHoldReloads();

    /**
     * Whether another node may have stored an entry that is to be loaded again, since this node has heard of the key's
     * eviction lately. Only the store of an adopted cache remembers evictions for long enough to tell.
     */
    default boolean wasEvictedLately(Address address) {
        return false;
    }

    /** Whether the store grants leases, and takes so long to answer that a load should not hold a permit meanwhile. */
    default boolean hasDistantLeases() {
        return false;
    }

    CompletableFuture<List<Lookup>> read(List<Address> addresses, WaitStrategy waitStrategy);

    /**
     * Like {@link #read}, for a caller who will load at once what is missing. A store whose claims take a round trip may
     * grant tickets for those keys now. It lists each in its {@link Lookup}, and gives it up unless it is soon claimed.
     */
    default CompletableFuture<List<Lookup>> readToLoad(List<Address> addresses, WaitStrategy waitStrategy) {
        return read(addresses, waitStrategy);
    }

    /**
     * The ticket for a new load to claim. It must be claimed or abandoned, since {@link #readToLoad} may have got it.
     *
     * @param valid the tickets that the caller's look-up has listed
     */
    default Ticket newTicket(Address address, Set<Long> valid) {
        return Ticket.random(address);
    }

    /** Says that a caller whose look-up listed these tickets starts no load, so {@link #readToLoad} got any in vain. */
    default void decline(Set<Long> valid) {}

    CompletableFuture<List<Admission>> admit(List<Claim> claims, WaitStrategy waitStrategy);

    /** Captures a value as it is now, to store it and to hand it to other callers. */
    PreparedValue prepare(@Nullable Object value);

    /**
     * Has loads whose methods have ended join their late groups. Each answer is {@link LateGroups#REFUSED} if one of the
     * groups may have been evicted meanwhile. Any other answer is for the load's {@link Write}.
     */
    CompletableFuture<List<LateGroups>> join(List<Joining> loads, WaitStrategy waitStrategy);

    /** Answers whether each value was stored. */
    CompletableFuture<List<Boolean>> write(List<Write> writes, WaitStrategy waitStrategy);

    /**
     * Gives up tickets and their leases. It ignores a ticket that it does not know, so calling it twice is harmless.
     * For {@code pause} nanoseconds, callers who have a value to fall back on should not load these keys.
     */
    CompletableFuture<?> abandon(List<Ticket> tickets, long pause);

    /**
     * Gives up the tickets of loads that succeeded with a result that is not to be stored. Other nodes have nothing to
     * wait for, so for a short while they may load these keys side by side.
     */
    default CompletableFuture<?> abandonUnstored(List<Ticket> tickets) {
        return abandon(tickets, 0);
    }

    /** Gives up the leases, so that others may load these keys. The tickets stay valid. */
    void releaseLease(List<Ticket> tickets);

    /**
     * What a read found for one key.
     *
     * @param entry null if there is none. It may have expired.
     * @param tickets the ids of the tickets that were still valid, whose loads the caller may therefore join
     */
    record Lookup(@Nullable Entry entry, Set<Long> tickets) {}

    /** The right of one load to store its result. */
    record Ticket(long id, Address address) {

        /** Ids have at most 18 digits, and are never 0. */
        public static Ticket random(Address address) {
            return new Ticket(Entropy.nextId(), address);
        }
    }

    /**
     * A request for a ticket.
     *
     * @param seen the entry that the caller found. If the store has a newer one, the caller should look again instead
     *     of loading.
     * @param began when the load's transaction began, or null with none
     * @param ready whether the load can start at once. If not, the claim only reserves the key, and the load claims
     *     again when it has its permit.
     * @param replaces the id of another ticket of this node, whose lease the claim takes over, or
     *     {@link #ANY_LEASE}, or 0
     */
    record Claim(
            Ticket ticket,
            @Nullable Entry seen,
            Need need,
            @Nullable Long began,
            boolean ready,
            long replaces) {

        /** Takes over the lease whichever node holds it. The holder's ticket stays valid. */
        public static final long ANY_LEASE = -1;
    }

    /**
     * A load's request to join groups that its ticket does not cover.
     *
     * @param readsSince how old the data that it has read may be
     * @param unevictedSince from when on an eviction of one of the groups spoils it. It is no later than the other time.
     */
    record Joining(Ticket ticket, List<String> groups, long readsSince, long unevictedSince) {}

    /** How badly a caller needs a load. */
    enum Need {
        /** The caller has a value that may be served. */
        REFRESH,
        /** The caller has a value that may be served only if the load fails. */
        FALLBACK,
        /** The caller has no value. */
        COLD
    }

    /** The answer to a {@link Claim}. */
    sealed interface Admission {

        enum Verdict implements Admission {
            GRANTED,
            /** Another load has stored the key since the caller looked. */
            REFRESHED,
            /** The key may have been evicted since the transaction began, so its snapshot is not to be shared. */
            OUTDATED
        }

        /**
         * Another load holds the lease, or {@code lease.min-interval} has not passed yet.
         *
         * @param freed completes when it is worth claiming again. A refresh does not wait, so for one it may complete
         *     at once.
         * @param reserved whether the holder is still waiting for a permit. A claim that has its permit would then be
         *     granted.
         */
        record Held(CompletableFuture<?> freed, boolean reserved) implements Admission {}

        /** Another node's load has failed, and this many nanoseconds of its pause are left. */
        record BackedOff(long pause) implements Admission {}

        /** The load must not run at all. */
        record Denied(RuntimeException reason) implements Admission {}
    }

    /** A value as {@link #prepare} captured it. */
    interface PreparedValue {

        /** Why the value cannot be cached at all, as when it holds a stream. It is null if it can. */
        @Nullable
        String refusal();

        /** Whether {@link #content} can be given to other callers. */
        default boolean isShareable() {
            return refusal() == null;
        }

        /** Why the value is cached only in this process although the store is shared. It is null if that is not so. */
        default @Nullable String inProcessReason() {
            return null;
        }

        /** The value, or {@link CopyOnRead} of it. */
        @Nullable
        Object content();
    }

    record Write(Ticket ticket, PreparedValue prepared, Lifetime lifetime, LateGroups late) {

        public Write(Ticket ticket, PreparedValue prepared, Lifetime lifetime) {
            this(ticket, prepared, lifetime, LateGroups.NONE);
        }

        public Write joining(LateGroups groups) {
            return new Write(ticket, prepared, lifetime, groups);
        }

        /** The same write, whose value is overdue from this time or that of its late groups on, whichever is later. */
        public Write reloadedAt(long time) {
            long other = late.reloadTime();
            boolean both = time != Lifetime.NO_RELOAD && other != Lifetime.NO_RELOAD;
            long due = both ? Math.max(time, other) : Math.min(time, other);
            return due == Lifetime.NO_RELOAD ? this : new Write(ticket, prepared, lifetime.reloadedAt(due), late);
        }
    }
}
