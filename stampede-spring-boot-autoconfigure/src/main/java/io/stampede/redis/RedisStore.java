package io.stampede.redis;

import io.stampede.engine.Address;
import io.stampede.engine.Change;
import io.stampede.engine.Pace;
import io.stampede.engine.Slot;
import io.stampede.engine.Store;
import io.stampede.local.LocalStore;
import io.stampede.policy.Policy;
import io.stampede.redis.Layout.Place;
import io.stampede.redis.Packer.Packed;
import io.stampede.redis.Tickets.Grant;
import io.stampede.redis.codec.Encoded;
import io.stampede.redis.wire.Command;
import io.stampede.redis.wire.Reply;
import io.stampede.redis.wire.Script;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** A store in Redis. A local store beside it holds the counts and near copies, and stands in while the link is offline. */
final class RedisStore implements Store {

    private record Sent(Write write, Grant grant, Place place) {}

    private final String name;
    private final LocalStore local;
    private final Fleet fleet;
    private final Link link;
    private final Packer packer;
    private final Reader reader;
    private final NearCopies copies;
    private final Tickets tickets;
    private final Census census;

    RedisStore(String cache, Policy policy, LocalStore local, Packer packer, Fleet fleet, int maxValueBytes) {
        this.local = local;
        this.fleet = fleet;
        this.packer = packer;
        name = Layout.name(cache);
        link = fleet.link();
        reader = new Reader(link, packer.variant(), maxValueBytes);
        copies = new NearCopies(local, packer, policy, fleet);
        tickets = new Tickets(cache, packer.variant(), policy, local, fleet);
        census = new Census(name + ":" + packer.variant(), policy);
    }

    Census census() {
        return census;
    }

    @Override
    public @Nullable Slot peek(Object key) {
        return local.peek(key);
    }

    @Override
    public Slot slot(Object key) {
        return local.slot(key);
    }

    @Override
    public Map<Object, Slot> slots() {
        return local.slots();
    }

    @Override
    public long keys() {
        return Math.max(census.keys(), local.keys());
    }

    @Override
    public CompletableFuture<List<Lookup>> read(List<Address> addresses, Pace pace) {
        if (addresses.isEmpty() || !link.isOnline()) {
            return CompletableFuture.completedFuture(
                    addresses.stream().map(tickets::readOffline).toList());
        }
        List<Place> places = new ArrayList<>(addresses.size());
        addresses.forEach(address -> places.add(fleet.layout().entry(name, address.key())));
        return pace.afterStore(reader.read(places)).handle((found, failure) -> {
            List<Lookup> lookups = new ArrayList<>(addresses.size());
            for (int i = 0; i < addresses.size(); i++) {
                Address address = addresses.get(i);
                lookups.add(
                        failure == null
                                ? copies.lookup(address.key(), places.get(i).partition(), found.get(i))
                                : tickets.readOffline(address));
            }
            return lookups;
        });
    }

    @Override
    public CompletableFuture<List<Admission>> admit(List<Claim> claims, Pace pace) {
        return tickets.admit(claims, pace);
    }

    @Override
    public Parcel pack(@Nullable Object value) {
        return packer.pack(value);
    }

    @Override
    public CompletableFuture<List<Boolean>> write(List<Write> writes, Pace pace) {

        List<Sent> sent = new ArrayList<>();
        for (Write write : writes) {
            Grant grant = tickets.grant(write.ticket());
            if (grant != null && grant.stake() != null) {
                sent.add(new Sent(write, grant, grant.stake().place));
            }
        }
        if (!link.isOnline()) {
            // Redis may not have had this node's evictions, so its tickets prove nothing.
            tickets.abandon(sent.stream().map(each -> each.write.ticket()).toList(), 0);
            sent.clear();
        }
        Map<Long, Boolean> verdicts = new ConcurrentHashMap<>();
        CompletableFuture<Void> written = link.callEach(
                sent,
                each -> each.place.partition(),
                this::command,
                (part, reply) ->
                        part.forEach(each -> verdicts.put(each.write.ticket().id(), stored(each, reply))));
        return pace.afterStore(written).handle((ignored, failure) -> {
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
                .with(packer.variant(), partition == 0 ? census.name() : "", census.spanMicros());
        for (Sent each : part) {
            Write write = each.write;
            Encoded encoded = encoded(write.parcel());
            long loadedAt = each.grant.onServer(write.lifetime().loadedAt());
            command.key(each.place.key())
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
                    sent.place.partition(),
                    reply.sent(),
                    write.parcel().content(),
                    write.lifetime(),
                    encoded(write.parcel()).bytes().length);
        }
        return stored;
    }

    /** The local store can vouch only for a load that began and ended within one spell offline. */
    private boolean writeOffline(Write write, @Nullable Grant grant) {
        long spell = link.spell();
        return spell % 2 == 1
                && grant != null
                && grant.isLocalTo(spell)
                && copies.keepOffline(
                        write.ticket(),
                        spell,
                        write.parcel().content(),
                        write.lifetime(),
                        encoded(write.parcel()).bytes().length);
    }

    /** Adds the arguments that follow a put's action. */
    void describe(Change.Put put, Command command) {
        Encoded encoded = encoded(put.parcel());
        Place place = fleet.layout().entry(name, put.address().key());
        long loadedAt = link.line().clock(place.partition()).at(put.lifetime().loadedAt());
        tickets.describe(command, place, put.address(), put.began());
        command.with(packer.variant(), encoded.shape(), StoredValue.write(loadedAt, put.lifetime(), encoded.bytes()));
    }

    /** While offline, a put holds on this node at least. One from a transaction cannot be ordered, and only evicts. */
    void putOffline(Change.Put put) {
        if (put.began() == null && !link.isOnline()) {
            Ticket ticket = local.ticketToPut(put.address());
            writeOffline(new Write(ticket, put.parcel(), put.lifetime()), new Grant(null, link.spell(), 0, 0));
            local.abandon(List.of(ticket), 0);
        }
    }

    private static Encoded encoded(Parcel parcel) {
        return Objects.requireNonNull(((Packed) parcel).encoded());
    }

    @Override
    public CompletableFuture<?> abandon(List<Ticket> abandoned, long pause) {
        return tickets.abandon(abandoned, pause);
    }

    @Override
    public void giveWay(List<Ticket> kept) {
        tickets.giveWay(kept);
    }
}
