package io.stampede.core.load;

import io.stampede.core.cache.TypedCache;
import io.stampede.core.concurrent.Futures;
import io.stampede.core.policy.Policy;
import io.stampede.core.store.Address;
import io.stampede.core.store.Entry;
import io.stampede.core.store.Lifetime;
import io.stampede.core.store.Store.Lookup;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/**
 * One attempt to refresh some keys that are kept warm. It is the read path without a caller: it counts no request, takes
 * only a spare permit, and waits for nobody else's load.
 */
public final class Reload {

    /** What became of one key. */
    public sealed interface Result {}

    /** This attempt, or somebody else, has loaded a value with this lifetime. */
    public record Current(Lifetime lifetime) implements Result {}

    public enum NoValue implements Result {
        /** Somebody else is loading the key, or it is backing off. */
        LATER,
        NO_PERMIT,
        FAILED,
        /** The method gave an answer such as a 404, or a result that is not stored or is meant to be short-lived. */
        NOTHING_TO_KEEP
    }

    private final TypedCache typedCache;
    private final ReadRequest request;
    private final FlightGroup group;
    private final Map<Object, Result> results = new ConcurrentHashMap<>();

    private Reload(TypedCache typedCache, ReadRequest request) {
        this.typedCache = typedCache;
        this.request = request;
        group = new FlightGroup(typedCache, TransactionRules.NONE);
    }

    /**
     * Refreshes the request's keys, and answers with each key's result.
     *
     * @param newerAfter for each key, a time. A value that expires after it needs no refresh.
     */
    public static CompletableFuture<Map<Object, Result>> start(
            TypedCache typedCache, ReadRequest request, Map<Object, Long> newerAfter) {
        Reload reload = new Reload(typedCache, request);
        return request.loader()
                .withinLimits(() -> typedCache
                        .store()
                        .read(request.addresses(), request.waitStrategy())
                        .thenCompose(lookups -> reload.run(lookups, newerAfter)))
                .thenApply(ran -> {
                    if (!ran) {
                        newerAfter.keySet().forEach(key -> reload.results.put(key, NoValue.NO_PERMIT));
                    }
                    return reload.results;
                });
    }

    private CompletableFuture<Void> run(List<Lookup> lookups, Map<Object, Long> newerAfter) {
        long now = typedCache.cache().context().time().now();
        LoadAdmission admission = new LoadAdmission(typedCache, request, null, now, group);
        group.run(() -> {
            for (int i = 0; i < lookups.size(); i++) {
                Address address = request.addresses().get(i);
                PendingKey pending =
                        new PendingKey(i, address, typedCache.store().keyState(address.key()));
                pending.found = lookups.get(i).entry();
                startFlightIfDue(pending, newerAfter.getOrDefault(address.key(), now), now);
            }
            return admission.admitAndLoad();
        });
        return Futures.all(group.flights().stream()
                .<CompletableFuture<?>>map(flight -> flight.leaderResult()
                        .thenAccept(outcome -> results.put(flight.key(), resultOf(flight, outcome, admission))))
                .toList());
    }

    private void startFlightIfDue(PendingKey pending, long newerAfter, long now) {
        Entry found = pending.found;
        if (found != null && found.isWithin(0, now) && found.isWithin(0, newerAfter)) {
            results.put(pending.key(), new Current(found.lifetime()));
        } else if (found != null && found.isWithin(0, now) && !request.loader().mayRefresh(found)) {
            results.put(pending.key(), NoValue.NOTHING_TO_KEEP);
        } else if (pending.keyState.isPaused(now) || Flights.of(typedCache).startRefresh(pending, group) == null) {
            results.put(pending.key(), NoValue.LATER);
        }
    }

    private Result resultOf(Flight flight, Outcome outcome, LoadAdmission admission) {
        if (outcome instanceof Outcome.Loaded loaded) {
            Policy policy = typedCache.cache().policy();
            boolean shortLivedNull =
                    loaded.content() == null && policy.nullTtl().compareTo(policy.ttl()) < 0;
            Lifetime written = flight.written;
            return written == null || shortLivedNull ? NoValue.NOTHING_TO_KEEP : new Current(written);
        }
        if (outcome instanceof Outcome.Failed failed) {
            return failed.allowsOldValue() ? NoValue.FAILED : NoValue.NOTHING_TO_KEEP;
        }
        return admission.foundNoSparePermit() ? NoValue.NO_PERMIT : NoValue.LATER;
    }
}
