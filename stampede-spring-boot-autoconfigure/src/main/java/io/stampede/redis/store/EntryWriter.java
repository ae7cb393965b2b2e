package io.stampede.redis.store;

import io.stampede.core.store.Change;
import io.stampede.core.store.LateGroups;
import io.stampede.core.store.Lifetime;
import io.stampede.core.store.Store.PreparedValue;
import io.stampede.core.store.Store.Write;
import io.stampede.objects.codec.Encoded;
import io.stampede.redis.client.CommandExecutor;
import io.stampede.redis.client.Gathering;
import io.stampede.redis.client.RedisContext;
import io.stampede.redis.partition.ServerClock;
import io.stampede.redis.protocol.Command;
import io.stampede.redis.protocol.KeyLayout.Location;
import io.stampede.redis.protocol.Reply;
import io.stampede.redis.protocol.Script;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Writes one store's values to Redis: the results of loads through write.lua, and puts as part of an eviction. */
final class EntryWriter {

    /** Stands for a value that stays in this process. Redis is sent only its header, and waives the lease. */
    private static final Encoded IN_PROCESS = new Encoded(new byte[0], "local", null);

    /** A write whose ticket Redis granted. The future of {@link #write} publishes the field that the reply sets. */
    static final class WriteRequest {
        private final Write write;
        private final Grant.InRedis grant;
        private @Nullable Reply acceptedBy;

        WriteRequest(Write write, Grant.InRedis grant) {
            this.write = write;
            this.grant = grant;
        }

        private Location location() {
            return grant.lease().location();
        }
    }

    private final String name;
    private final String variant;
    private final KeyCountEstimate keyCount;
    private final NearCache nearCache;
    private final RedisContext redis;
    private final List<Gathering<WriteRequest, WriteRequest>> gatherings;

    /** @param name the cache's name, as {@link KeyLayout#name} escapes it */
    EntryWriter(String name, String variant, KeyCountEstimate keyCount, NearCache nearCache, RedisContext redis) {
        this.name = name;
        this.variant = variant;
        this.keyCount = keyCount;
        this.nearCache = nearCache;
        this.redis = redis;
        gatherings = redis.commands()
                .gathering(
                        this::send,
                        request -> encodingOf(request.write.prepared()).bytes().length,
                        EntryReader.MOST_SHARED_BYTES);
    }

    CompletableFuture<?> write(List<WriteRequest> requests) {
        return CommandExecutor.byPartition(
                requests,
                request -> request.location().partition(),
                (partition, part) -> gatherings.get(partition).send(part));
    }

    /**
     * Returns whether Redis has accepted the value, and if so keeps it in this process too. That takes an estimate of its
     * size, which is left to the caller because all replies come on one thread.
     */
    boolean keepIfAccepted(WriteRequest request) {
        Reply reply = request.acceptedBy;
        if (reply != null) {
            nearCache.keepWritten(
                    request.write, request.location().partition(), request.grant.received(), reply.sent());
        }
        return reply != null;
    }

    private CompletableFuture<List<WriteRequest>> send(int partition, List<WriteRequest> part) {
        return redis.commands().callIfOnline(command(partition, part), part, (request, reply) -> {
            request.acceptedBy = reply.number() == 1 ? reply : null;
            return request;
        });
    }

    private Command command(int partition, List<WriteRequest> part) {
        Command command = new Command(Script.WRITE, partition).with(variant);
        if (partition == 0) {
            WriteRequest first = part.get(0);
            keyCount.addToWrite(
                    command, first.grant.onServer(first.write.lifetime().loadedAt()));
        } else {
            command.with("", 0);
        }
        for (WriteRequest request : part) {
            Write write = request.write;
            command.key(request.location().key())
                    .inGroups(request.grant.lease().groups())
                    .with(write.ticket().id());
            addValue(
                    command,
                    write.prepared(),
                    request.grant.onServer(write.lifetime().loadedAt()),
                    write.lifetime());
            addLateGroups(command, write.late());
        }
        return command;
    }

    private static void addLateGroups(Command command, LateGroups late) {
        command.with(late.tokens().size());
        if (!late.tokens().isEmpty()) {
            late.tokens().forEach(command::with);
            command.with(late.elsewhere()).inGroups(List.copyOf(late.tokens().keySet()));
        }
    }

    private static Encoded encodingOf(PreparedValue prepared) {
        return prepared instanceof ValueEncoder.ForRedis value ? value.encoded() : IN_PROCESS;
    }

    /** Adds a value's shape and bytes. */
    private static void addValue(Command command, PreparedValue prepared, long loadedAt, Lifetime lifetime) {
        Encoded encoded = encodingOf(prepared);
        command.with(encoded.shape(), StoredValue.write(loadedAt, lifetime, encoded.bytes()));
    }

    /** Adds the arguments that follow {@code PUT} in change.lua. */
    void addArguments(Change.Put put, Lifetime lifetime, Command command) {
        Location location = redis.layout().entry(name, put.address().key());
        ServerClock clock = redis.partition(location.partition()).clock();
        FenceArguments.add(command, location, put.address(), put.began(), clock);
        addValue(command.with(variant), put.prepared(), clock.at(lifetime.loadedAt()), lifetime);
    }
}
