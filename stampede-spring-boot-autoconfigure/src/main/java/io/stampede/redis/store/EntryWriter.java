package io.stampede.redis.store;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.stampede.core.store.Change;
import io.stampede.core.store.Lifetime;
import io.stampede.core.store.Store.PreparedValue;
import io.stampede.core.store.Store.Ticket;
import io.stampede.core.store.Store.Write;
import io.stampede.objects.codec.Encoded;
import io.stampede.redis.client.Command;
import io.stampede.redis.client.KeyLayout.Location;
import io.stampede.redis.client.RedisContext;
import io.stampede.redis.client.Reply;
import io.stampede.redis.client.Script;
import io.stampede.redis.client.ServerClock;
import io.stampede.redis.store.InProcessValidity.Written;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** Writes one store's values to Redis: the results of loads through write.lua, and puts as part of an eviction. */
final class EntryWriter {

    /** A write whose ticket Redis granted. */
    record Request(Write write, Grant.InRedis grant) {

        Location location() {
            return grant.lease().location();
        }
    }

    private final String name;
    private final String variant;
    private final KeyCountEstimate keyCount;
    private final NearCache nearCache;
    private final InProcessValues inProcess;
    private final RedisContext redis;

    /** @param name the cache's name, as {@link KeyLayout#name} escapes it */
    EntryWriter(
            String name,
            String variant,
            KeyCountEstimate keyCount,
            NearCache nearCache,
            InProcessValues inProcess,
            RedisContext redis) {
        this.inProcess = inProcess;
        this.name = name;
        this.variant = variant;
        this.keyCount = keyCount;
        this.nearCache = nearCache;
        this.redis = redis;
    }

    /** Keeps each value that Redis has accepted in this process too, and passes its ticket to {@code onStored}. */
    CompletableFuture<Void> write(List<Request> requests, Consumer<Ticket> onStored) {
        return redis.commands()
                .callEach(requests, request -> request.location().partition(), this::command, (part, reply) -> {
                    for (Request request : part) {
                        if (keepIfAccepted(request, reply)) {
                            onStored.accept(request.write.ticket());
                        }
                    }
                });
    }

    private Command command(int partition, List<Request> part) {
        Command command = new Command(Script.WRITE, partition).with(variant);
        if (partition == 0) {
            Request first = part.get(0);
            keyCount.addToWrite(
                    command, first.grant.onServer(first.write.lifetime().loadedAt()));
        } else {
            command.with("", 0);
        }
        for (Request request : part) {
            Write write = request.write;
            command.key(request.location().key())
                    .inGroups(request.grant.lease().groups())
                    .with(write.ticket().id());
            addValue(
                    command,
                    write.prepared(),
                    request.grant.onServer(write.lifetime().loadedAt()),
                    write.lifetime());
        }
        return command;
    }

    /** Adds a value's shape and bytes. For a value that stays in this process, a token takes the place of the bytes. */
    private static void addValue(Command command, PreparedValue prepared, long loadedAt, Lifetime lifetime) {
        Encoded encoded = prepared instanceof ValueEncoder.InProcess value
                ? new Encoded(Long.toString(value.token()).getBytes(US_ASCII), Marker.SHAPE)
                : ((ValueEncoder.ForRedis) prepared).encoded();
        command.with(encoded.shape(), StoredValue.write(loadedAt, lifetime, encoded.bytes()));
    }

    private boolean keepIfAccepted(Request request, Reply reply) {
        int partition = request.location().partition();
        if (reply.isAtNumber()) {
            boolean stored = reply.number() == 1;
            if (stored) {
                nearCache.keepWritten(request.write, partition, reply.sent());
            }
            return stored;
        }
        Marker marker = Marker.parse(reply.text());
        if (marker != null) {
            Written written = new Written(request.grant.serverTime(), reply.serverTime(), reply.received());
            inProcess.keep(request.write, partition, reply.sent(), new InProcessValidity(marker, written));
        }
        return marker != null;
    }

    /** Adds the arguments that follow {@code PUT} in change.lua. */
    void addArguments(Change.Put put, Lifetime lifetime, Command command) {
        Location location = redis.layout().entry(name, put.address().key());
        ServerClock clock = redis.commands().clock(location.partition());
        FenceArguments.add(command, location, put.address(), put.began(), clock);
        addValue(command.with(variant), put.prepared(), clock.at(lifetime.loadedAt()), lifetime);
    }
}
