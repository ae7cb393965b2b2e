package io.stampede.redis.store;

import io.stampede.codec.Encoded;
import io.stampede.concurrent.WaitStrategy;
import io.stampede.local.LocalStore;
import io.stampede.policy.Policy;
import io.stampede.redis.client.Command;
import io.stampede.redis.client.KeyLayout;
import io.stampede.redis.client.KeyLayout.Location;
import io.stampede.redis.client.RedisAvailability;
import io.stampede.redis.client.Reply;
import io.stampede.redis.client.Script;
import io.stampede.redis.store.Tickets.Grant;
import io.stampede.redis.store.ValueEncoder.EncodedValue;
import io.stampede.store.Address;
import io.stampede.store.Change;
import io.stampede.store.KeyState;
import io.stampede.store.Store;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** A store in Redis. A local store beside it holds the counts and near copies, and stands in while the link is offline. */
public final class RedisStore implements Store {

    private record Sent(Write write, Grant grant, Location location) {}

    private final String name;
    private final LocalStore local;
    private final StoreContext context;
    private final RedisAvailability availability;
    private final ValueEncoder encoder;
    private final EntryReader reader;
    private final NearCache copies;
    private final Tickets tickets;
    private final KeyCountEstimate keyCount;

    public RedisStore(
            String cache,
            Policy policy,
            LocalStore local,
            ValueEncoder encoder,
            StoreContext context,
            int maxValueBytes) {
        this.local = local;
        this.context = context;
        this.encoder = encoder;
        name = KeyLayout.name(cache);
        availability = context.availability();
        reader = new EntryReader(availability, encoder.variant(), maxValueBytes);
        copies = new NearCache(local, encoder, policy, context);
        tickets = new Tickets(cache, encoder.variant(), policy, local, context);
        keyCount = new KeyCountEstimate(name + ":" + encoder.variant(), policy);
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
    public CompletableFuture<List<Lookup>> read(List<Address> addresses, WaitStrategy waitStrategy) {
        if (addresses.isEmpty() || !availability.isOnline()) {
            return CompletableFuture.completedFuture(
                    addresses.stream().map(tickets::readOffline).toList());
        }
        List<Location> locations = new ArrayList<>(addresses.size());
        addresses.forEach(address -> locations.add(context.layout().entry(name, address.key())));
        return waitStrategy.awaitStore(reader.read(locations)).handle((found, failure) -> {
            List<Lookup> lookups = new ArrayList<>(addresses.size());
            for (int i = 0; i < addresses.size(); i++) {
                Address address = addresses.get(i);
                lookups.add(
                        failure == null
                                ? copies.lookup(address.key(), locations.get(i).partition(), found.get(i))
                                : tickets.readOffline(address));
            }
            return lookups;
        });
    }

    @Override
    public CompletableFuture<List<Admission>> admit(List<Claim> claims, WaitStrategy waitStrategy) {
        return tickets.admit(claims, waitStrategy);
    }

    @Override
    public PreparedValue prepare(@Nullable Object value) {
        return encoder.prepare(value);
    }

    @Override
    public CompletableFuture<List<Boolean>> write(List<Write> writes, WaitStrategy waitStrategy) {

        List<Sent> sent = new ArrayList<>();
        for (Write write : writes) {
            Grant grant = tickets.grant(write.ticket());
            if (grant != null && grant.handle() != null) {
                sent.add(new Sent(write, grant, grant.handle().location));
            }
        }
        if (!availability.isOnline()) {
            // Redis may not have had this node's evictions, so its tickets prove nothing.
            tickets.abandon(sent.stream().map(each -> each.write.ticket()).toList(), 0);
            sent.clear();
        }
        Map<Long, Boolean> verdicts = new ConcurrentHashMap<>();
        CompletableFuture<Void> written = availability.callEach(
                sent,
                each -> each.location.partition(),
                this::command,
                (part, reply) ->
                        part.forEach(each -> verdicts.put(each.write.ticket().id(), stored(each, reply))));
        return waitStrategy.awaitStore(written).handle((ignored, failure) -> {
            List<Boolean> stored = new ArrayList<>();
            for (Write write : writes) {
                Boolean verdict = verdicts.get(write.ticket().id());
                stored.add(verdict == null ? writeOffline(write, tickets.grant(write.ticket())) : verdict);
                tickets.spent(write.ticket());
            }
            return stored;
        });
    }

    private Command command(int partition, List<Sent> part) {
        Command command = new Command(Script.WRITE, partition)
                .with(encoder.variant(), partition == 0 ? keyCount.name() : "", keyCount.spanMicros());
        for (Sent each : part) {
            Write write = each.write;
            Encoded encoded = encoded(write.prepared());
            long loadedAt = each.grant.onServer(write.lifetime().loadedAt());
            command.key(each.location.key())
                    .with(write.ticket().id(), encoded.shape())
                    .with((Object) StoredValue.write(loadedAt, write.lifetime(), encoded.bytes()));
        }
        return command;
    }

    private boolean stored(Sent sent, Reply reply) {
        boolean stored = reply.number() == 1;
        Write write = sent.write;
        if (stored) {
            copies.keep(
                    write.ticket().address(),
                    sent.location.partition(),
                    reply.sent(),
                    write.prepared().content(),
                    write.lifetime(),
                    encoded(write.prepared()).bytes().length);
        }
        return stored;
    }

    /** The local store can vouch only for a load that began and ended within one spell offline. */
    private boolean writeOffline(Write write, @Nullable Grant grant) {
        long connectionEpoch = availability.connectionEpoch();
        return connectionEpoch % 2 == 1
                && grant != null
                && grant.isLocalTo(connectionEpoch)
                && copies.keepOffline(
                        write.ticket(),
                        connectionEpoch,
                        write.prepared().content(),
                        write.lifetime(),
                        encoded(write.prepared()).bytes().length);
    }

    /** Adds the arguments that follow a put's action. */
    public void describe(Change.Put put, Command command) {
        Encoded encoded = encoded(put.prepared());
        Location location = context.layout().entry(name, put.address().key());
        long loadedAt = availability
                .commands()
                .clock(location.partition())
                .at(put.lifetime().loadedAt());
        tickets.describe(command, location, put.address(), put.began());
        command.with(encoder.variant(), encoded.shape(), StoredValue.write(loadedAt, put.lifetime(), encoded.bytes()));
    }

    /** While offline, a put holds on this node at least. One from a transaction cannot be ordered, and only evicts. */
    public void putOffline(Change.Put put) {
        if (put.began() == null && !availability.isOnline()) {
            Ticket ticket = local.ticketToPut(put.address());
            writeOffline(
                    new Write(ticket, put.prepared(), put.lifetime()),
                    new Grant(null, availability.connectionEpoch(), 0, 0));
            local.abandon(List.of(ticket), 0);
        }
    }

    private static Encoded encoded(PreparedValue prepared) {
        return Objects.requireNonNull(((EncodedValue) prepared).encoded());
    }

    @Override
    public CompletableFuture<?> abandon(List<Ticket> abandoned, long pause) {
        return tickets.abandon(abandoned, pause);
    }

    @Override
    public void releaseLease(List<Ticket> kept) {
        tickets.releaseLease(kept);
    }
}
