package io.stampede.core.cache;

import io.stampede.UpstreamBusyException;
import io.stampede.core.budget.AutomaticLimit;
import io.stampede.core.budget.Budget;
import io.stampede.core.policy.Limits;
import io.stampede.core.policy.Setting;
import io.stampede.core.store.Count;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** A system behind some caches, named under {@code stampede.upstreams}, with the budget that their loads spend. */
public final class Upstream {

    private final String name;
    private final Budget budget;
    private final List<NamedCache> caches = new CopyOnWriteArrayList<>();

    Upstream(String name, Budget budget) {
        this.name = name;
        this.budget = budget;
    }

    /**
     * Whether a key is reserved in the store before its load asks for a permit. An automatic limit saves that command,
     * because a permit that turns out not to be needed is given back at no cost. One that counts against a rate is not.
     */
    public boolean reservesKeys() {
        return budget.isDeclared();
    }

    public String name() {
        return name;
    }

    /** The limits in force. An automatic concurrency is the one found so far. */
    public Limits limits() {
        return budget.declared().withConcurrency(budget.limit());
    }

    /** Whether the concurrency is automatic, and loads have lately shown that the upstream can take no more. */
    public boolean isCongested() {
        AutomaticLimit automatic = budget.automatic();
        return automatic != null && automatic.isCongested();
    }

    /**
     * What the upstream is known to take, or null if nothing is known. An automatic concurrency counts only while the
     * upstream is congested. At other times it would grow if more loads came.
     */
    public @Nullable Limits knownLimits() {
        return isCongested() ? limits() : budget.isDeclared() ? budget.declared() : null;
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
        return caches.stream()
                .mapToLong(cache -> cache.counts().get(Count.REFUSED_LOAD))
                .sum();
    }

    /**
     * As soon as one of its caches is in Redis, the budget spans the fleet, and does so for its {@code LOCAL} caches
     * too.
     */
    void add(NamedCache cache) {
        caches.add(cache);
        AutomaticLimit automatic = budget.automatic();
        if (automatic != null) {
            automatic.expectMaxWait(cache.policy().maxWait());
        }
        cache.backend().share(name, budget, cache.policy().leaseDuration().toNanos());
    }

    public UpstreamBusyException queueIsFull() {
        return new UpstreamBusyException(
                "Upstream '" + name + "' is busy, and its queue of " + limits().queue() + " loads is full. Raise "
                        + Setting.path("upstreams", name) + ".queue, or " + capacityAdvice() + " if it can take more.");
    }

    /** Continues the sentence "Raise some property, or ...". */
    String capacityAdvice() {
        return Setting.path("upstreams", name) + (limits().rate() == null ? ".concurrency" : ".concurrency or .rate");
    }
}
