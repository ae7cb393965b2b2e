package io.stampede.history;

import io.stampede.StampedeEvict;
import io.stampede.StampedeSafe;
import io.stampede.fixture.Database;
import io.stampede.history.History.Load;
import java.time.Duration;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/** One node's service in a history: eight keys in four caches, under two tags. Its loads pause and fail at random. */
public class Rows implements RowService {

    static final int KEYS = 8;

    /** Short enough for an outage of a second or two to outlast it. Only {@code LASTING} has a longer {@code ttl}. */
    static final Duration OUTAGE_TTL = Duration.ofMillis(600);

    /** Short lives put Fresh to the test, and long ones leave an old value time to show. */
    enum Cache {
        BRIEF(60, 0),
        STALE(50, 50),
        LASTING(4000, 0),
        /** Its values stay in the process, so each node loads its own. */
        HELD(400, 0);

        final Duration ttl;
        final Duration staleWindow;

        Cache(long ttlMillis, long staleMillis) {
            ttl = Duration.ofMillis(ttlMillis);
            staleWindow = Duration.ofMillis(staleMillis);
        }
    }

    /** The only failure that a call may end in. */
    static final class UpstreamFailure extends RuntimeException {
        private static final long serialVersionUID = 1L;

        UpstreamFailure() {
            super("as planned", null, false, false);
        }
    }

    /** It uses the result, so an entry gets it only after its load. */
    private static final String LATE_TAG = "#result != null ? #tag : null";

    private static final AtomicLong VALUES = new AtomicLong();

    private final int node;
    private final History history;
    private final Random random;
    private final Map<Long, Load> unnoted = new ConcurrentHashMap<>();

    Rows(int node, History history, long seed) {
        this.node = node;
        this.history = history;
        this.random = new Random(seed);
    }

    static Cache cacheOf(int key) {
        return key < 6 ? Cache.values()[key % 3] : Cache.HELD;
    }

    public static String tagOf(int key) {
        return "tag" + (key < 6 ? key / 3 : key % 2);
    }

    static long newValue() {
        return VALUES.incrementAndGet();
    }

    @Override
    @StampedeSafe(name = "BRIEF", ttl = "60ms", key = "#key", tags = "#tag", unless = "@rows.note(#result.value())")
    public Row brief(int key, String tag, long called) {
        return new Row(load(key, called));
    }

    @Override
    @StampedeSafe(
            name = "STALE",
            ttl = "50ms",
            staleWhileRevalidate = "50ms",
            upstream = "db",
            key = "#key",
            tags = "#tag",
            unless = "@rows.note(#result)")
    public long stale(int key, String tag, long called) {
        return load(key, called);
    }

    @Override
    @StampedeSafe(name = "LASTING", ttl = "4s", key = "#key", tags = LATE_TAG, unless = "@rows.note(#result.value())")
    public Row lasting(int key, String tag, long called) {
        return new Row(load(key, called));
    }

    @Override
    @StampedeSafe(name = "HELD", ttl = "400ms", key = "#key", tags = LATE_TAG, unless = "@rows.note(#result.value())")
    public Row.Held held(int key, String tag, long called) {
        return new Row.Held(load(key, called));
    }

    /** The write itself needs no record: a load that began before this call is taken to have read the old row. */
    @Override
    @StampedeEvict(name = "BRIEF", key = "#key", condition = "#key == 0 or #key == 3")
    @StampedeEvict(name = "STALE", key = "#key", condition = "#key == 1 or #key == 4")
    @StampedeEvict(name = "LASTING", key = "#key", condition = "#key == 2 or #key == 5")
    @StampedeEvict(name = "HELD", key = "#key", condition = "#key >= 6")
    public void update(int key) {}

    private long load(int key, long called) {
        long begin = System.nanoTime();
        int luck = random.nextInt(1000);
        Database.pause(Duration.ofNanos(random.nextLong(luck < 4 ? 150_000_000 : luck < 50 ? 15_000_000 : 1_000_000)));
        long end = System.nanoTime();
        Load load = new Load(node, key, random.nextInt(25) == 0 ? Load.FAILED : newValue(), called, begin, end, end);
        if (load.value() == Load.FAILED) {
            history.loads().add(load);
            throw new UpstreamFailure();
        }
        unnoted.put(load.value(), load);
        return load.value();
    }

    /** The cache asks this just after it has read the clock for a load's end, however long the thread stalled before. */
    public boolean note(long value) {
        Load load = unnoted.remove(value);
        // Spring also asks about a value that an adopted cache has served in place of a load.
        if (load != null) {
            history.loads()
                    .add(new Load(node, load.key(), value, load.called(), load.begin(), load.end(), System.nanoTime()));
        }
        return false;
    }
}
