package io.stampede.redis.store;

import io.stampede.Mode;
import io.stampede.concurrent.Futures;
import io.stampede.concurrent.WaitStrategy;
import io.stampede.local.LocalStore;
import io.stampede.policy.Policy;
import io.stampede.redis.client.Command;
import io.stampede.redis.client.KeyLayout;
import io.stampede.redis.client.KeyLayout.Location;
import io.stampede.redis.client.RedisAvailability;
import io.stampede.redis.client.RedisContext;
import io.stampede.redis.client.ServerClock;
import io.stampede.redis.invalidation.PutTarget;
import io.stampede.store.Address;
import io.stampede.store.Change;
import io.stampede.store.KeyState;
import io.stampede.store.Store;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * A store whose entries are in Redis. A local store beside it holds each key's counts, and its near copy or the
 * value that Redis cannot hold.
 *
 * <p>Each operation decides once whether to go to Redis or to the {@link OfflineStore}. A read or a claim that fails in
 * Redis falls back to the offline store. A write goes to whichever of the two granted its ticket.
 */
public final class RedisStore implements Store, PutTarget {

    private static final long DISTANT = Duration.ofMillis(10).toNanos();

    private final String name;
    private final LocalStore local;
    private final ValueEncoder encoder;
    private final KeyLayout layout;
    private final RedisAvailability availability;
    private final KeyCountEstimate keyCount;
    private final NearCache nearCache;
    private final InProcessValues inProcess;
    private final Tickets tickets;
    private final EntryReader reader;
    private final TicketClaimer claimer;
    private final EntryWriter writer;
    private final OfflineStore offline;
    private final ServerClock clock;
    private final boolean hasLeases;

    public RedisStore(String cache, Policy policy, LocalStore local, ValueEncoder encoder, StoreContext context) {
        this.local = local;
        this.encoder = encoder;
        RedisContext redis = context.redis();
        String variant = encoder.variant();
        name = KeyLayout.name(cache);
        clock = redis.commands().clock(0);
        hasLeases = policy.mode() == Mode.LEASE;
        layout = redis.layout();
        availability = redis.availability();
        keyCount = new KeyCountEstimate(name + ":" + variant, policy);
        HeldEntries entries = new HeldEntries(local);
        inProcess = new InProcessValues(entries, policy.nearCache(), context.nearCacheLeases());
        nearCache = new NearCache(entries, encoder, inProcess, policy, context);
        tickets = new Tickets(local, context);
        reader = new EntryReader(redis, variant, encoder.maxValueBytes());
        claimer = new TicketClaimer(name, variant, policy, tickets, inProcess, context);
        writer = new EntryWriter(name, variant, keyCount, nearCache, inProcess, redis);
        offline = new OfflineStore(cache, policy, local, tickets, context);
    }

    public KeyCountEstimate keyCount() {
        return keyCount;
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
        return Math.max(keyCount.keys(), local.keys());
    }

    @Override
    public boolean hasDistantLeases() {
        return hasLeases && availability.isOnline() && clock.roundTrip() >= DISTANT;
    }

    @Override
    public CompletableFuture<List<Lookup>> read(List<Address> addresses, WaitStrategy waitStrategy) {
        if (addresses.isEmpty() || !availability.isOnline()) {
            return CompletableFuture.completedFuture(offline.read(addresses));
        }
        List<Location> locations = new ArrayList<>(addresses.size());
        addresses.forEach(address -> locations.add(layout.entry(name, address.key())));
        return waitStrategy.awaitStore(reader.read(locations)).handle((found, failure) -> {
            if (failure != null) {
                return offline.read(addresses);
            }
            List<Lookup> lookups = new ArrayList<>(addresses.size());
            for (int i = 0; i < addresses.size(); i++) {
                lookups.add(nearCache.lookup(
                        addresses.get(i).key(), locations.get(i).partition(), found.get(i)));
            }
            return lookups;
        });
    }

    @Override
    public CompletableFuture<List<Admission>> admit(List<Claim> claims, WaitStrategy waitStrategy) {
        List<PendingClaim> pending = claims.stream().map(tickets::begin).toList();
        CompletableFuture<Void> answered = availability.isOnline() ? claimer.answer(pending) : Futures.DONE;
        return waitStrategy.awaitStore(answered).handle((ignored, failure) -> {
            offline.answerRemaining(pending);
            return tickets.finish(pending);
        });
    }

    @Override
    public PreparedValue prepare(@Nullable Object value) {
        return encoder.prepare(value);
    }

    @Override
    public CompletableFuture<List<Boolean>> write(List<Write> writes, WaitStrategy waitStrategy) {
        List<EntryWriter.Request> requests = new ArrayList<>(writes.size());
        for (Write write : writes) {
            if (tickets.grant(write.ticket().id()) instanceof Grant.InRedis grant) {
                requests.add(new EntryWriter.Request(write, grant));
            }
        }
        Set<Long> storedInRedis = ConcurrentHashMap.newKeySet();
        CompletableFuture<Void> written = Futures.DONE;
        if (availability.isOnline()) {
            written = writer.write(requests, ticket -> storedInRedis.add(ticket.id()));
        } else {
            // Some of this node's evictions may not have reached Redis, which could then accept an outdated value.
            tickets.abandon(
                    requests.stream().map(request -> request.write().ticket()).toList(), 0);
        }
        return waitStrategy.awaitStore(written).handle((ignored, failure) -> {
            List<Boolean> stored = new ArrayList<>(writes.size());
            for (Write write : writes) {
                long ticket = write.ticket().id();
                stored.add(
                        tickets.grant(ticket) instanceof Grant.Offline grant
                                ? offline.write(write, grant)
                                : storedInRedis.contains(ticket));
                tickets.written(write.ticket());
            }
            return stored;
        });
    }

    @Override
    public CompletableFuture<?> abandon(List<Ticket> abandoned, long pause) {
        return tickets.abandon(abandoned, pause);
    }

    @Override
    public CompletableFuture<?> abandonUnstored(List<Ticket> unstored) {
        return tickets.abandonUnstored(unstored);
    }

    @Override
    public void releaseLease(List<Ticket> kept) {
        tickets.releaseLease(kept);
    }

    @Override
    public void addArguments(Change.Put put, Command command) {
        writer.addArguments(put, command);
    }

    @Override
    public void putSent(Change.Put put) {
        if (put.prepared() instanceof ValueEncoder.InProcess value) {
            inProcess.keepPut(put.address(), value, put.lifetime());
        }
    }

    @Override
    public void putOffline(Change.Put put) {
        offline.put(put);
    }
}
