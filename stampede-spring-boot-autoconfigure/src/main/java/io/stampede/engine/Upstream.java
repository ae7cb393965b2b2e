package io.stampede.engine;

import io.stampede.UpstreamBusyException;
import io.stampede.budget.AutomaticBudget;
import io.stampede.budget.Budget;
import io.stampede.budget.RatedBudget;
import io.stampede.budget.ReloadAllowance;
import io.stampede.policy.Limits;
import io.stampede.policy.Setting;
import io.stampede.store.Backend;
import io.stampede.store.Count;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * A system behind some caches, with the budget that their loads spend. It is declared under {@code stampede.upstreams},
 * or it is the own upstream of one cache that names none, and then has that cache's name.
 */
public final class Upstream {

    private final String name;
    private final boolean declared;
    private final Limits limits;
    private final @Nullable AutomaticBudget automatic;
    private final List<NamedCache> caches = new CopyOnWriteArrayList<>();
    private final AtomicInteger peakDemand = new AtomicInteger();
    private final ReloadAllowance reloads = new ReloadAllowance();
    private volatile Budget budget;

    /** {@code automatic} is null unless the concurrency is to be found. */
    Upstream(String name, boolean declared, Limits limits, @Nullable AutomaticBudget automatic, Backend local) {
        this.name = name;
        this.declared = declared;
        this.limits = limits;
        this.automatic = automatic;
        this.budget = budgetOn(local, 0);
    }

    private Budget budgetOn(Backend backend, long lease) {
        if (automatic == null) {
            return backend.budget(name, limits, lease);
        }
        return limits.rate() == null ? automatic : new RatedBudget(automatic, backend.budget(name, limits, lease));
    }

    public boolean isDeclared() {
        return declared;
    }

    /**
     * Whether a key is reserved in the store before its load asks for a permit. An automatic limit saves that command,
     * because a permit that turns out not to be needed is given back at no cost. One that counts against a rate is not.
     */
    public boolean reservesKeys() {
        return automatic == null || limits.rate() != null;
    }

    public String name() {
        return name;
    }

    /** The limits in force. An automatic concurrency is the one found so far. */
    public Limits limits() {
        return automatic == null ? limits : limits.withConcurrency(automatic.limit());
    }

    /** Whether the concurrency is automatic, and loads have lately shown that the upstream can take no more. */
    public boolean isCongested() {
        return automatic != null && automatic.isKnownLimit();
    }

    public Budget budget() {
        return budget;
    }

    public ReloadAllowance reloads() {
        return reloads;
    }

    public List<NamedCache> caches() {
        return List.copyOf(caches);
    }

    /** The keys of all its caches. */
    public long keys() {
        long keys = 0;
        for (NamedCache cache : caches) {
            keys += cache.keys();
        }
        return keys;
    }

    /** The loads that were refused a place in the queue, or waited there too long. */
    public long rejected() {
        return caches.stream()
                .mapToLong(cache -> cache.counts().get(Count.REFUSED_LOAD))
                .sum();
    }

    /** The most loads that ran or waited on this node at once since the last call. Only one sampler may call this. */
    public int takePeakDemand() {
        int demand = budget.running() + budget.queued();
        return Math.max(demand, peakDemand.getAndSet(demand));
    }

    public void recordDemand() {
        peakDemand.accumulateAndGet(budget.running() + budget.queued(), Math::max);
    }

    /**
     * As soon as one of its caches is in Redis, the budget spans the fleet, and does so for its {@code LOCAL} caches
     * too.
     */
    void add(NamedCache cache) {
        caches.add(cache);
        Backend backend = cache.backend();
        if (backend.status() != null) {
            budget = budgetOn(backend, cache.policy().leaseDuration().toNanos());
        }
        if (automatic != null) {
            automatic.expectMaxWait(cache.policy().maxWait());
            backend.share(name, declared, automatic);
        }
    }

    public UpstreamBusyException queueIsFull() {
        String fix = declared ? "Raise " + Setting.path("upstreams", name) + ".queue, or " : "Lower the demand, or ";
        return new UpstreamBusyException(
                (declared ? "Upstream '" : "The upstream of cache '") + name + "' is busy, and its queue of "
                        + limits.queue() + " loads is full. " + fix + capacityAdvice() + " if it can take more.");
    }

    /** Continues the sentence "Raise some property, or ...". */
    String capacityAdvice() {
        if (!declared) {
            return "set " + Setting.UPSTREAM.of(name) + " to none or to an upstream with a declared concurrency";
        }
        return Setting.path("upstreams", name) + (limits.rate() == null ? ".concurrency" : ".concurrency or .rate");
    }
}
