package io.stampede.redis.store;

import io.stampede.UpstreamBusyException;
import io.stampede.core.concurrent.Time;
import io.stampede.core.local.LocalStore;
import io.stampede.core.policy.OnRedisFailure;
import io.stampede.core.policy.Policy;
import io.stampede.core.policy.Setting;
import io.stampede.core.store.Address;
import io.stampede.core.store.Change;
import io.stampede.core.store.Entry;
import io.stampede.core.store.Store.Admission;
import io.stampede.core.store.Store.Claim;
import io.stampede.core.store.Store.Lookup;
import io.stampede.core.store.Store.Ticket;
import io.stampede.core.store.Store.Write;
import io.stampede.redis.client.RedisContext;
import io.stampede.redis.partition.Partition;
import io.stampede.redis.protocol.KeyLayout;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/**
 * Stands in for Redis while a key's partition is offline, with the entries and tickets of this process alone.
 *
 * <p>An offline node receives no evictions from the others. So its tickets and entries belong to one epoch of {@link
 * Partition}, and count for nothing once the partition has been online again.
 */
final class OfflineStore {

    private final String cache;
    private final OnRedisFailure onRedisFailure;
    private final LocalStore local;
    private final Tickets tickets;
    private final String name;
    private final RedisContext redis;
    private final Time time;

    OfflineStore(String cache, Policy policy, LocalStore local, Tickets tickets, StoreContext context) {
        this.cache = cache;
        this.local = local;
        this.tickets = tickets;
        onRedisFailure = policy.onRedisFailure();
        name = KeyLayout.name(cache);
        redis = context.redis();
        time = context.time();
    }

    Partition partitionOf(Address address) {
        int partition = redis.layout().partitions() == 1
                ? 0
                : redis.layout().entry(name, address.key()).partition();
        return redis.partition(partition);
    }

    /** Stands in for one read that has failed. */
    Lookup readAfterFailure(Address address) {
        Lookup lookup = read(address);
        return new Lookup(new RedisEntry.Unanswered(lookup.entry(), time.now()), lookup.tickets());
    }

    /** Leaves out the tickets of earlier epochs. Their loads may have missed an eviction, so nobody may join them. */
    Lookup read(Address address) {
        Lookup lookup = local.read(address);
        Grant current = currentGrant(address);
        Set<Long> good = new HashSet<>(lookup.tickets());
        good.removeIf(ticket -> !current.equals(tickets.grant(ticket)));
        return new Lookup(lookup.entry(), good);
    }

    /** Answers the claims that have no answer from Redis. */
    void answerRemaining(List<PendingClaim> claims) {
        for (PendingClaim pending : claims) {
            if (pending.answer() == null) {
                pending.answerWith(admit(pending));
            }
        }
    }

    private Admission admit(PendingClaim pending) {
        if (onRedisFailure == OnRedisFailure.FAIL) {
            return new Admission.Denied(new UpstreamBusyException("Cache '" + cache
                    + "' cannot load while Redis is out, because " + Setting.ON_REDIS_FAILURE.of(cache) + " is fail."));
        }
        if (pending.claim().seen() instanceof RedisEntry.Unanswered seen
                && partitionOf(pending.ticket().address()).resumedSince(seen.failedAt)) {
            // The caller has queued through a stall, and Redis may well have the value.
            return Admission.Verdict.REFRESHED;
        }
        Claim claim = RedisEntry.Unanswered.unwrap(pending.claim());
        Partition.PartitionState state = partitionOf(claim.ticket().address()).state();
        Grant grant = state.isOnline()
                ? new Grant.AfterFailure(Objects.requireNonNullElse(claim.began(), time.now()))
                : new Grant.Offline(state.epoch());
        Admission held = tickets.waitForUnknownLoad(claim, known -> !state.isOnline() && grant.equals(known));
        Admission admission = held == null ? local.admit(claim) : held;
        if (admission == Admission.Verdict.GRANTED && claim.ready()) {
            tickets.accept(pending, grant);
        }
        return admission;
    }

    /** Stores a value if the node has been offline ever since the grant, and nothing here has evicted the key. */
    boolean write(Write write, Grant.Offline grant) {
        Partition partition = partitionOf(write.ticket().address());
        Partition.PartitionState state = partition.state();
        if (state.isOnline() || state.epoch() != grant.epoch()) {
            return false;
        }
        return local.write(
                write.ticket(),
                write.late(),
                groups -> new Entry(
                        write.prepared().content(),
                        write.lifetime(),
                        new Validities.LoadedOffline(groups, partition, grant.epoch())));
    }

    /**
     * Keeps the value of a put on this node. A put from a transaction only evicts, because without Redis nobody can
     * tell whether another node's commit came after it.
     */
    void put(Change.Put put) {
        if (put.began() == null && !partitionOf(put.address()).isOnline()) {
            Ticket ticket = local.ticketToPut(put.address());
            write(new Write(ticket, put.prepared(), put.lifetime()), currentGrant(put.address()));
            local.abandon(List.of(ticket), 0);
        }
    }

    private Grant.Offline currentGrant(Address address) {
        return new Grant.Offline(partitionOf(address).state().epoch());
    }
}
