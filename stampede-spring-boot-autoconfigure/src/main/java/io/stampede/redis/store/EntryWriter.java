package io.stampede.redis.store;

import io.stampede.codec.Encoded;
import io.stampede.redis.client.Command;
import io.stampede.redis.client.KeyLayout.Location;
import io.stampede.redis.client.RedisContext;
import io.stampede.redis.client.Script;
import io.stampede.redis.client.ServerClock;
import io.stampede.store.Change;
import io.stampede.store.Store.Ticket;
import io.stampede.store.Store.Write;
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
    private final RedisContext redis;

    /** @param name the cache's name, as {@link KeyLayout#name} escapes it */
    EntryWriter(String name, String variant, KeyCountEstimate keyCount, NearCache nearCache, RedisContext redis) {
        this.name = name;
        this.variant = variant;
        this.keyCount = keyCount;
        this.nearCache = nearCache;
        this.redis = redis;
    }

    /** Keeps a near copy of each value that Redis has stored, and passes its ticket to {@code onStored}. */
    CompletableFuture<Void> write(List<Request> requests, Consumer<Ticket> onStored) {
        return redis.commands()
                .callEach(requests, request -> request.location().partition(), this::command, (part, reply) -> {
                    for (Request request : part) {
                        if (reply.number() == 1) {
                            keepNearCopy(request, reply.sent());
                            onStored.accept(request.write.ticket());
                        }
                    }
                });
    }

    private Command command(int partition, List<Request> part) {
        Command command = new Command(Script.WRITE, partition)
                .with(variant, partition == 0 ? keyCount.name() : "", keyCount.spanMicros());
        for (Request request : part) {
            Write write = request.write;
            Encoded encoded = ValueEncoder.encoded(write.prepared());
            long loadedAt = request.grant.onServer(write.lifetime().loadedAt());
            command.key(request.location().key())
                    .with(
                            write.ticket().id(),
                            encoded.shape(),
                            StoredValue.write(loadedAt, write.lifetime(), encoded.bytes()));
        }
        return command;
    }

    private void keepNearCopy(Request request, long sent) {
        Write write = request.write;
        nearCache.keep(
                write.ticket().address(),
                request.location().partition(),
                sent,
                write.prepared().content(),
                write.lifetime(),
                ValueEncoder.encoded(write.prepared()).bytes().length);
    }

    /** Adds the arguments that follow {@code PUT} in change.lua. */
    void addArguments(Change.Put put, Command command) {
        Encoded encoded = ValueEncoder.encoded(put.prepared());
        Location location = redis.layout().entry(name, put.address().key());
        ServerClock clock = redis.commands().clock(location.partition());
        long loadedAt = clock.at(put.lifetime().loadedAt());
        FenceArguments.add(command, location, put.address(), put.began(), clock);
        command.with(variant, encoded.shape(), StoredValue.write(loadedAt, put.lifetime(), encoded.bytes()));
    }
}
