package io.stampede.engine;

import io.stampede.UpstreamBusyException;
import io.stampede.budget.Budget;
import io.stampede.policy.Limits;
import io.stampede.policy.Setting;
import io.stampede.store.Backend;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;

/** A system behind some caches, with the budget that their loads spend. */
public final class Upstream {

    private final String name;
    private final Limits limits;
    private final List<NamedCache> caches = new CopyOnWriteArrayList<>();
    private final LongAdder rejected = new LongAdder();
    private final AtomicInteger peakDemand = new AtomicInteger();
    private volatile Budget budget;

    Upstream(String name, Limits limits, Backend local) {
        this.name = name;
        this.limits = limits;
        this.budget = local.budget(name, limits, 0);
    }

    public String name() {
        return name;
    }

    public Limits limits() {
        return limits;
    }

    public Budget budget() {
        return budget;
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
        return rejected.sum();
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
        if (cache.backend().status() != null) {
            budget = cache.backend()
                    .budget(name, limits, cache.policy().leaseDuration().toNanos());
        }
    }

    public void countRejected() {
        rejected.increment();
    }

    public UpstreamBusyException queueIsFull() {
        String path = Setting.path("upstreams", name);
        return new UpstreamBusyException("Upstream '" + name + "' is busy, and its queue of " + limits.queue()
                + " loads is full. Raise " + path + ".queue, or " + capacityProperty() + " if it can take more.");
    }

    String capacityProperty() {
        return Setting.path("upstreams", name) + (limits.rate() == null ? ".concurrency" : ".concurrency or .rate");
    }
}
