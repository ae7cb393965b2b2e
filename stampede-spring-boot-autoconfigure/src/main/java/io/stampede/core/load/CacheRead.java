package io.stampede.core.load;

import io.stampede.core.cache.TypedCache;
import io.stampede.core.concurrent.Futures;
import io.stampede.core.store.Address;
import io.stampede.objects.key.Keys;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One call's way through the cache, for every call that is not a plain hit. It repeats a {@link ReadRound} until each of
 * the call's keys has a value, or one of them has failed. One round is usually enough. A second is needed when, for
 * example, the caller has waited for another node's load and must now fetch the result from Redis.
 */
public final class CacheRead {

    private final TypedCache typedCache;
    private final ReadRequest request;
    private final TransactionRules transaction;
    private final FlightWaiter waiter;
    private final List<PendingKey> keys;
    private final CompletableFuture<List<@Nullable Object>> result = new CompletableFuture<>();

    private CacheRead(TypedCache typedCache, ReadRequest request) {
        this.typedCache = typedCache;
        this.request = request;
        transaction = new TransactionRules(
                request.transaction(),
                request.loader().holdsConnection()
                        || Flights.of(typedCache).blockedLoads().holdsConnection(request.transaction()));
        waiter = new FlightWaiter(typedCache, request, transaction);
        keys = new ArrayList<>(request.addresses().size());
    }

    /**
     * Gets the values, in the request's order. The future fails with the method's own exception, unwrapped. For a blocking
     * caller every step runs on this thread, and the future is complete when this method returns.
     */
    public static CompletableFuture<List<@Nullable Object>> start(TypedCache typedCache, ReadRequest request) {
        return new CacheRead(typedCache, request).run();
    }

    private CompletableFuture<List<@Nullable Object>> run() {
        for (Address address : request.addresses()) {
            PendingKey pending =
                    new PendingKey(keys.size(), address, typedCache.store().keyState(address.key()));
            boolean unusable = Keys.isUnusable(address.key());
            pending.unshared = unusable
                    || request.purpose() == ReadRequest.Purpose.ALONE
                    || transaction.bypasses(typedCache.cache().name(), address);
            LoadContext parent = request.parent();
            if (parent != null
                    && !unusable
                    && parent.hasAsInnerLayer(
                            typedCache, address.key(), request.loader().origin())) {
                pending.loadAsInnerLayer();
            }
            if (parent != null) {
                // This holds whatever comes of the call, because the outer load may build on an exception too.
                parent.dependOnEntry(typedCache, address.key(), address.groups());
            }
            waiter.countArrival(pending);
            keys.add(pending);
        }
        runRounds();
        return result;
    }

    /** Loops for as long as rounds end at once, as a blocking caller's always do, so that the stack does not grow. */
    private void runRounds() {
        try {
            while (!completeIfSettled()) {
                CompletableFuture<Void> round = new ReadRound(typedCache, request, transaction, waiter, keys).run();
                if (!Futures.hasSucceeded(round)) {
                    round.thenRun(this::runRounds).exceptionally(failure -> {
                        result.completeExceptionally(Futures.unwrap(failure));
                        return null;
                    });
                    return;
                }
            }
        } catch (Throwable failure) {
            result.completeExceptionally(Futures.unwrap(failure));
        }
    }

    private boolean completeIfSettled() {
        boolean settled = true;
        for (PendingKey key : keys) {
            Throwable failure = key.failure();
            if (failure != null) {
                result.completeExceptionally(failure);
            }
            settled &= key.isSettled();
        }
        if (settled) {
            List<@Nullable Object> values = new ArrayList<>(keys.size());
            keys.forEach(key -> values.add(key.value()));
            result.complete(values);
        }
        return result.isDone();
    }
}
