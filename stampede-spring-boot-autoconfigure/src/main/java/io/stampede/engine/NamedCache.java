package io.stampede.engine;

import io.stampede.Refresh;
import io.stampede.UpstreamBusyException;
import io.stampede.key.Groups;
import io.stampede.policy.Limits;
import io.stampede.policy.Policy;
import io.stampede.policy.Setting;
import io.stampede.policy.Timing;
import java.lang.reflect.Type;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** One cache: its settings, its shelves, the methods that use it, and what has happened to it on this node. */
public final class NamedCache {

    private static final Log log = LogFactory.getLog(NamedCache.class);
    private static final Duration QUIET_AFTER_WARNING = Duration.ofMinutes(1);

    /**
     * A method that reads through this cache.
     *
     * @param keyTypes the types of the values that form its key; {@code Object} where an expression hides one
     */
    public record Member(String method, List<Class<?>> keyTypes, boolean tagged) {}

    /** Something that went wrong: an exception's type, or the reason that a value could not be stored. */
    public record Incident(String what, Instant at) {}

    private final String name;
    private final Policy policy;
    private final Timing timing;
    private final Backend backend;
    private final @Nullable Upstream upstream;
    private final Services services;
    private final Counts counts = new Counts();
    private final List<Shelf> shelves = new CopyOnWriteArrayList<>();
    private final CopyOnWriteArrayList<Member> members = new CopyOnWriteArrayList<>();
    private final AtomicReference<@Nullable Incident> lastUnstorable = new AtomicReference<>();
    private final AtomicReference<@Nullable String> whyOnCallers = new AtomicReference<>();
    private final List<String> ownGroup;
    private volatile boolean tagged;
    private volatile @Nullable Incident lastFailure;
    private volatile Instant nextWarning = Instant.MIN;
    private volatile double meanLoadTime;
    private volatile double keysPerLoad = 1;

    // What the upstream needs for all of its keys, as last counted: reads cannot afford to count.
    private volatile double neededAtLeast;
    private volatile double neededPerDelta;

    NamedCache(String name, Policy policy, Backend backend, @Nullable Upstream upstream, Services services) {
        this.name = name;
        this.policy = policy;
        this.backend = backend;
        this.upstream = upstream;
        this.services = services;
        timing = new Timing(policy);
        ownGroup = List.of(Groups.cache(name, null));
    }

    /** The shelf for values of this type, made if need be. Types are equal if their names are. */
    public synchronized Shelf shelf(Type valueType) {
        for (Shelf shelf : shelves) {
            if (shelf.valueType().getTypeName().equals(valueType.getTypeName())) {
                return shelf;
            }
        }
        Shelf shelf = new Shelf(this, valueType, backend.open(name, policy, valueType, counts));
        shelves.add(shelf);
        return shelf;
    }

    public void add(Member member) {
        members.addIfAbsent(member);
        if (member.tagged()) {
            tagged = true;
        }
    }

    public String name() {
        return name;
    }

    public Policy policy() {
        return policy;
    }

    public Timing timing() {
        return timing;
    }

    public Backend backend() {
        return backend;
    }

    public @Nullable Upstream upstream() {
        return upstream;
    }

    public Counts counts() {
        return counts;
    }

    public List<Shelf> shelves() {
        return List.copyOf(shelves);
    }

    public List<Member> members() {
        return List.copyOf(members);
    }

    public boolean isTagged() {
        return tagged;
    }

    /** The groups of an entry with no scope and no tags. */
    public List<String> ownGroup() {
        return ownGroup;
    }

    Services services() {
        return services;
    }

    /** About how many keys are in use, over the whole fleet where there is one. */
    public long keys() {
        long keys = 0;
        for (Shelf shelf : shelves) {
            keys += shelf.store().keys();
        }
        return keys;
    }

    void recount() {
        Limits limits = upstream == null ? Limits.ASSUMED : upstream.limits();
        double keys = (double) (upstream == null ? keys() : upstream.keys());
        neededAtLeast = limits.timeToLoad(keys, 0);
        neededPerDelta = keys / limits.concurrency();
    }

    /** The time, in nanoseconds, that the upstream needs to load all of its keys at this delta. */
    public double spreadNeeded(double delta) {
        return Math.max(neededAtLeast, neededPerDelta * delta);
    }

    /** How widely the refreshes of entries with this life and delta are spread now, in nanoseconds. */
    public double window(long life, double delta) {
        return timing.window(life, spreadNeeded(delta));
    }

    /** The flights on this node that have not landed. */
    public long flights() {
        return shelves.stream().flatMap(shelf -> shelf.flights().all()).count();
    }

    /** The keys whose loads have been running on this node for at least so long. */
    public long loadsRunningFor(Duration time) {
        long now = services.time().now();
        return shelves.stream()
                .flatMap(shelf -> shelf.flights().all())
                .filter(flight -> flight.hasRunFor(time.toNanos(), now))
                .count();
    }

    /** A moving mean of this node's load times in nanoseconds, with no ceiling; 0 before the first load. */
    public double meanLoadTime() {
        return meanLoadTime;
    }

    /** A moving mean of the keys that one call of a method loads: 1, unless it is a batch. */
    public double keysPerLoad() {
        return keysPerLoad;
    }

    public @Nullable Incident lastFailure() {
        return lastFailure;
    }

    public @Nullable Incident lastUnstorable() {
        return lastUnstorable.get();
    }

    /** Why loads no longer leave their callers' threads, if one has found another key or scope elsewhere. */
    public @Nullable String whyOnCallers() {
        return whyOnCallers.get();
    }

    boolean refreshesInBackground() {
        return policy.refresh() == Refresh.BACKGROUND && whyOnCallers.get() == null;
    }

    void stayOnCallers(String why) {
        if (whyOnCallers.compareAndSet(null, why)) {
            log.warn("Cache '" + name + "' now loads on its callers' threads, as with refresh CALLER. " + why);
        }
    }

    void countLoad(boolean early) {
        counts.add(Count.LOAD);
        if (early) {
            counts.add(Count.EARLY_REFRESH);
        }
    }

    void noteLoad(long nanos, int keys) {
        double mean = meanLoadTime;
        keysPerLoad = mean == 0 ? keys : 0.8 * keysPerLoad + 0.2 * keys;
        meanLoadTime = mean == 0 ? nanos : 0.8 * mean + 0.2 * nanos;
    }

    /** @param hidden whether callers get an older value instead, so that only the log can tell of the failure */
    void noteFailure(Throwable failure, boolean hidden) {
        counts.add(Count.FAILURE);
        Instant now = Instant.now();
        lastFailure = new Incident(failure.getClass().getName(), now);
        if (hidden && now.isAfter(nextWarning)) {
            nextWarning = now.plus(QUIET_AFTER_WARNING);
            log.warn("A refresh in cache '" + name + "' failed. The old value is served while it may be.", failure);
        }
    }

    void silence() {
        nextWarning = Instant.MAX;
    }

    void noteUnstorable(String why) {
        counts.add(Count.UNSTORABLE);
        if (lastUnstorable.getAndSet(new Incident(why, Instant.now())) == null) {
            log.warn("Cache '" + name + "' returned a value without storing it. " + why);
        }
    }

    UpstreamBusyException waitedTooLong() {
        String property = Setting.MAX_WAIT.of(name);
        String waited =
                "A caller of cache '" + name + "' waited " + policy.maxWait().toMillis() + " ms";
        return new UpstreamBusyException(
                upstream == null
                        ? waited + " for somebody else's load. Raise " + property + "."
                        : waited + " for upstream '" + upstream.name() + "'. Raise " + property + ", or "
                                + upstream.capacityProperty() + " if it can take more.");
    }

    IllegalStateException cycle() {
        return new IllegalStateException("A load in cache '" + name
                + "' needs its own result, directly or through other cached calls. Break the cycle.");
    }
}
