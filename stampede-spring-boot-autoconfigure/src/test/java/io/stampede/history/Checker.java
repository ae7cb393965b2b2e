package io.stampede.history;

import static java.util.Comparator.comparingLong;

import io.stampede.history.History.Fault;
import io.stampede.history.History.Fault.Effect;
import io.stampede.history.History.Load;
import io.stampede.history.History.Read;
import io.stampede.history.History.Write;
import io.stampede.history.History.Write.Kind;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/**
 * Proves Once, Fresh and Evicted from a history alone, and that no caller saw another's changes.
 *
 * <p>It knows one excuse for an old value: a node that is cut off from Redis neither sends nor hears evictions until it
 * is back. A reader that is cut off has that excuse only for {@code outage-ttl} and a load. A failover is
 * no excuse for an eviction that returned before the primary died.
 *
 * <p>For Once, a flush is an eviction, a paused holder's load is hung, and cut-off nodes load once each.
 */
final class Checker {

    record Violation(String promise, String evidence) {}

    /** @param excusedReads those that got an evicted value because of a node that was cut off */
    record Verdict(List<Violation> violations, long excusedReads, long excusedLoads) {

        List<String> broken() {
            return violations.stream().map(Violation::promise).distinct().toList();
        }
    }

    /** Where a value came from. A put may take effect at any time until it returns. */
    private record Origin(int key, long began, long ended, boolean wasPut, Object event) {}

    /** Allows for a thread that stalls between the clock of the history and that of the cache. */
    private static final long SLACK = Duration.ofMillis(250).toNanos();

    private final History history;
    private final List<Fault> faults;
    private final boolean leased;
    private final boolean adopted;
    private final List<Violation> violations = new ArrayList<>();
    private final Map<Long, Origin> origins = new HashMap<>();
    private long excusedReads;
    private long excusedLoads;

    private Checker(History history, boolean leased, boolean adopted) {
        this.adopted = adopted;
        this.history = history;
        this.faults = List.copyOf(history.faults());
        this.leased = leased;
        history.loads()
                .forEach(load ->
                        origins.put(load.value(), new Origin(load.key(), load.begin(), load.noted(), false, load)));
        history.writes().stream()
                .filter(write -> write.kind() == Kind.PUT)
                .forEach(put -> origins.put(put.value(), new Origin(put.key(), put.end(), put.end(), true, put)));
    }

    /** @param leased whether Once spans the fleet, for the values that Redis can hold */
    static Verdict check(History history, boolean leased) {
        return check(new Checker(history, leased, /* adopted= */ false));
    }

    /** In an adopted cache those who waited for a failure load side by side. The older result may then be put last. */
    static Verdict checkAdopted(History history, boolean leased) {
        return check(new Checker(history, leased, /* adopted= */ true));
    }

    private static Verdict check(Checker checker) {
        for (int key = 0; key < Rows.KEYS; key++) {
            checker.checkKey(key);
        }
        return new Verdict(checker.violations, checker.excusedReads, checker.excusedLoads);
    }

    private void checkKey(int key) {
        Writes writes = new Writes(
                history.writes().stream()
                        .filter(write -> write.covers(key, true))
                        .toList(),
                this::lastEffect);
        history.reads().stream().filter(read -> read.key() == key).forEach(read -> checkRead(read, writes));
        history.layeredReads().stream()
                .filter(read -> read.key() == key)
                .forEach(read -> checkLayeredRead(read, writes));

        List<Load> running = new ArrayList<>();
        for (Load load : history.loads().stream()
                .filter(each -> each.key() == key)
                .sorted(comparingLong(Load::begin))
                .toList()) {
            running.removeIf(other -> other.end() <= load.begin());
            running.forEach(other -> checkOverlap(other, load, writes));
            running.add(load);
        }
    }

    private void checkRead(Read read, Writes writes) {
        Origin origin = origins.get(read.value());
        if (origin == null || origin.key != read.key()) {
            violations.add(new Violation("Yours", read + " got another key's value, or one that a caller had changed"));
            return;
        }
        Rows.Cache cache = Rows.cacheOf(read.key());
        long window = cache.staleWindow.toNanos();
        if (read.start() - origin.ended > cache.ttl.toNanos() + window + (adopted ? SLACK : 0)) {
            violations.add(new Violation("Fresh", read + " got the value of " + origin.event));
        }
        List<Write> missed = writes.startingBetween(origin.began, read.start()).stream()
                .filter(write -> write.covers(read.key(), origin.wasPut))
                .filter(write -> write.end() + (write.kind() == Kind.EXPIRE ? window : 0) < read.start())
                .toList();
        missed.stream()
                .filter(write -> !wasCutOff(write, read) || isOverdue(origin, write, read))
                .findFirst()
                .ifPresentOrElse(
                        write -> violations.add(new Violation(
                                "Evicted", read + " got the value of " + origin.event + " after " + write)),
                        () -> excusedReads += missed.isEmpty() ? 0 : 1);
    }

    /** Every write reaches all layers of a value. After an expiry they may be built on its stale window, though. */
    private void checkLayeredRead(Read read, Writes writes) {
        Origin origin = origins.get(read.value());
        if (origin == null || origin.key != read.key()) {
            violations.add(new Violation("Yours", read + " got another key's value through the layers"));
            return;
        }
        writes.startingBetween(origin.began, read.start()).stream()
                .filter(write -> write.covers(read.key(), origin.wasPut))
                .filter(write -> write.kind() != Kind.EXPIRE
                        || Rows.cacheOf(read.key()).staleWindow.isZero())
                .filter(write -> write.end() < read.start() && !wasCutOff(write, read))
                .findFirst()
                .ifPresent(write -> violations.add(new Violation(
                        "Evicted", read + " got a value that was built on " + origin.event + " after " + write)));
    }

    /** Whether the write had to pass between two nodes while one was cut off, and the read began before it was back. */
    private boolean wasCutOff(Write write, Read read) {
        return write.node() != read.node()
                && any(fault -> fault.effect() == Effect.CUT_OFF
                        && (fault.node() == write.node() || fault.node() == read.node())
                        && fault.overlaps(write.start(), write.end())
                        && read.start() <= fault.end());
    }

    private boolean isCutOff(Read read) {
        return any(fault -> fault.effect() == Effect.CUT_OFF
                && fault.node() == read.node()
                && fault.overlaps(read.start(), read.start()));
    }

    /** Whether a reader that was cut off should have loaded the key again. Its cache must have permits to spare. */
    private boolean isOverdue(Origin origin, Write write, Read read) {
        if (read.start() <= Math.max(origin.ended, write.end()) + Rows.OUTAGE_TTL.toNanos() + SLACK
                || !isCutOff(read)) {
            return false;
        }
        // The old value is still served while the reload runs, and while the key backs off after it has failed.
        List<Load> loads = history.loads().stream()
                .filter(load -> load.node() == read.node() && load.key() == read.key())
                .filter(load -> load.called() <= read.start() + SLACK)
                .sorted(comparingLong(Load::begin))
                .toList();
        Load last = loads.isEmpty() ? null : loads.get(loads.size() - 1);
        return last == null || (last.value() != Load.FAILED && read.start() > last.noted() + SLACK);
    }

    private void checkOverlap(Load first, Load second, Writes writes) {
        boolean sameNode = first.node() == second.node();
        long since = Math.min(first.called(), second.called());
        boolean oncePerFleet = leased && (adopted || Rows.cacheOf(first.key()) != Rows.Cache.HELD);
        if ((!sameNode && !oncePerFleet) || writes.anyTookEffectBetween(since, second.begin())) {
            return;
        }
        if ((adopted && followsFailure(second, since))
                || any(fault -> fault.overlaps(since, second.begin())
                        && (fault.node() == first.node() || fault.node() == second.node())
                        && (fault.effect() == Effect.EMPTIED || !sameNode))) {
            excusedLoads++;
        } else {
            violations.add(new Violation("Once", second + " began during " + first));
        }
    }

    private boolean followsFailure(Load second, long since) {
        return history.loads().stream()
                .anyMatch(load -> load.value() == Load.FAILED
                        && load.key() == second.key()
                        && load.end() > since - SLACK
                        && load.end() < second.begin());
    }

    /** A write that met a cut-off may void a ticket later than it returns: when it is replayed, or heard. */
    private long lastEffect(Write write) {
        return faults.stream()
                .filter(fault -> fault.effect() == Effect.CUT_OFF && fault.overlaps(write.start(), write.end()))
                .mapToLong(Fault::end)
                .reduce(write.end(), Math::max);
    }

    private boolean any(Predicate<Fault> test) {
        return faults.stream().anyMatch(test);
    }
}
