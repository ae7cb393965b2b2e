package io.stampede.redis;

import io.stampede.concurrent.Time;
import io.stampede.concurrent.WaitStrategy;
import io.stampede.local.LocalStore;
import io.stampede.redis.invalidation.LocalLease;
import io.stampede.redis.invalidation.OutageTtl;
import io.stampede.store.Address;
import io.stampede.store.Change;
import io.stampede.store.Entry;
import io.stampede.store.KeyState;
import io.stampede.store.Store;
import io.stampede.store.Validity;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A {@link LocalStore} whose entries are served, and whose loads are joined, only while its {@link LocalLease} allows. */
final class FleetLocalStore implements Store {

    private record Leased(Validity groups, LocalLease lease) implements Validity {
        @Override
        public boolean isNotEvicted() {
            return groups.isNotEvicted();
        }

        /** The lease is read first, because a cache that has missed an eviction is emptied before its lease is renewed. */
        @Override
        public boolean isServable(long now) {
            return lease.isServable(now) && groups.isNotEvicted();
        }
    }

    private final LocalStore local;
    private final LocalLease lease;
    private final OutageTtl.OfCache outageTtl;
    private final Runnable onUse;
    private final Time time;

    /** Most entries of a cache have the same groups, so they share one {@link Validity} to save memory. */
    private volatile @Nullable Leased lastValidity;

    FleetLocalStore(LocalStore local, LocalLease lease, OutageTtl.OfCache outageTtl, Runnable onUse, Time time) {
        this.outageTtl = outageTtl;
        this.local = local;
        this.lease = lease;
        this.onUse = onUse;
        this.time = time;
    }

    /**
     * The name of a group in the {@code LocalBackend}. Caches with {@code fleet-evictions: false} are in that backend
     * too, and under the same name another node's eviction of a tag would reach their entries.
     */
    static String ownName(String group) {
        return "fleet/" + group;
    }

    private static Address withOwnNames(Address address) {
        return new Address(
                address.key(),
                address.groups().stream().map(FleetLocalStore::ownName).toList());
    }

    @Override
    public @Nullable KeyState peek(Object key) {
        return local.peek(key);
    }

    @Override
    public KeyState keyState(Object key) {
        return local.keyState(key);
    }

    @Override
    public Map<Object, KeyState> keyStates() {
        return local.keyStates();
    }

    @Override
    public long keys() {
        return local.keys();
    }

    @Override
    public boolean isOverdue(Entry entry, long now) {
        return outageTtl.isOverdue(entry.age(now), now, lease.isAlone());
    }

    /** While the lease has lapsed, any entry or ticket may have been evicted unheard, so the caller waits to be sure. */
    @Override
    public CompletableFuture<List<Lookup>> read(List<Address> addresses, WaitStrategy waitStrategy) {
        onUse.run();
        return waitStrategy
                .awaitStore(lease.whenServable(time.now()))
                .thenCompose(ignored -> local.read(addresses, waitStrategy));
    }

    @Override
    public CompletableFuture<List<Admission>> admit(List<Claim> claims, WaitStrategy waitStrategy) {
        return local.admit(
                claims.stream()
                        .map(claim -> new Claim(
                                new Ticket(
                                        claim.ticket().id(),
                                        withOwnNames(claim.ticket().address())),
                                claim.seen(),
                                claim.need(),
                                claim.began(),
                                claim.ready(),
                                claim.replaces()))
                        .toList(),
                waitStrategy);
    }

    @Override
    public PreparedValue prepare(@Nullable Object value) {
        return local.prepare(value);
    }

    @Override
    public CompletableFuture<List<Boolean>> write(List<Write> writes, WaitStrategy waitStrategy) {
        return CompletableFuture.completedFuture(
                writes.stream().map(this::write).toList());
    }

    private boolean write(Write write) {
        return local.write(
                write.ticket(), groups -> new Entry(write.prepared().content(), write.lifetime(), leased(groups)));
    }

    private Validity leased(Validity groups) {
        Leased last = lastValidity;
        if (last == null || !last.groups.equals(groups)) {
            last = new Leased(groups, lease);
            lastValidity = last;
        }
        return last;
    }

    /** Whether the key may have been evicted since the put's transaction began. A claim that is not ready only asks. */
    boolean isOutdated(Change.Put put) {
        if (put.began() == null) {
            return false;
        }
        Address address = withOwnNames(put.address());
        Admission answer = local.admit(
                new Claim(Ticket.random(address), local.read(address).entry(), Need.COLD, put.began(), false, 0));
        return answer == Admission.Verdict.OUTDATED || answer == Admission.Verdict.REFRESHED;
    }

    void put(Change.Put put) {
        write(new Write(local.ticketToPut(withOwnNames(put.address())), put.prepared(), put.lifetime()));
    }

    @Override
    public CompletableFuture<?> abandon(List<Ticket> tickets, long pause) {
        return local.abandon(tickets, pause);
    }

    @Override
    public void releaseLease(List<Ticket> tickets) {
        local.releaseLease(tickets);
    }
}
