package io.stampede.redis.partition;

import io.stampede.core.store.Change;
import io.stampede.redis.protocol.Subjects;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongPredicate;

/**
 * The evictions that Redis has confirmed to this node in one partition, kept in case a failover loses them.
 *
 * <p>Each of the node's heartbeats and evictions tells Redis the time of the last one that was confirmed. A server that
 * has no record of it has lost writes. It then begins a new epoch, and notes the time to which it was <em>rewound</em>.
 * Every node repeats its evictions from that time on. Times are on Redis's clock. The monitor covers all state.
 */
public final class RecentEvictions {

    static final int MOST = 1000;

    /** The time of this node's last heartbeat or eviction that Redis has confirmed in an epoch. */
    public record Confirmed(String epoch, long time) {
        public static final Confirmed NOTHING = new Confirmed("", 0);
    }

    private record Sent(Change removal, long time) {}

    /**
     * The evictions of one epoch.
     *
     * @param forgotten for each subject, the time of the last eviction that no longer fits into {@code latest}
     */
    private record Epoch(Deque<Sent> latest, Map<String, Long> forgotten) {

        List<Change> madeAt(LongPredicate times) {
            List<Change> made = new ArrayList<>();
            latest.stream().filter(each -> times.test(each.time)).forEach(each -> made.add(each.removal));
            forgotten.forEach((subject, last) -> {
                if (times.test(last)) {
                    made.add(Subjects.clear(subject));
                }
            });
            return made;
        }
    }

    private final Map<String, Epoch> epochs = new HashMap<>();
    private Confirmed confirmed = Confirmed.NOTHING;

    public synchronized Confirmed confirmed() {
        return confirmed;
    }

    public synchronized void add(String epoch, long time, List<Change> changes) {
        if (epoch.equals(confirmed.epoch) && time > confirmed.time) {
            confirmed = new Confirmed(epoch, time);
        }
        Epoch sent = epochs.computeIfAbsent(epoch, unused -> new Epoch(new ArrayDeque<>(), new HashMap<>()));
        for (Change change : changes) {
            sent.latest.add(new Sent(change.removal(), time));
            if (sent.latest.size() > MOST) {
                Sent oldest = sent.latest.remove();
                sent.forgotten.merge(Subjects.of(oldest.removal), oldest.time, Math::max);
            }
        }
    }

    /**
     * Returns the evictions that Redis confirmed between two writes which it now takes for consecutive. They are lost,
     * and Redis cannot notice that if the second write was sent before they were confirmed, and ran on the new primary.
     *
     * @param previous 0 if Redis has no record of this node
     */
    public synchronized List<Change> lostBetween(String epoch, long previous, long time) {
        Epoch sent = epochs.get(epoch);
        return sent == null || previous == 0 || confirmed.time <= previous
                ? List.of()
                : sent.madeAt(each -> each > previous && each < time);
    }

    /**
     * Takes up a heartbeat's answer, and returns what must be evicted again. Where that is more than is remembered, it is
     * the whole cache.
     *
     * @param rewound 0 if the epoch began for another reason. After a flush, no old value is left to evict.
     */
    public synchronized List<Change> heartbeatAnswered(String epoch, long time, long rewound) {
        confirmed = new Confirmed(epoch, epoch.equals(confirmed.epoch) ? Math.max(time, confirmed.time) : time);
        List<Change> lost = new ArrayList<>();
        epochs.forEach((name, sent) -> {
            if (rewound > 0 && !name.equals(epoch)) {
                lost.addAll(sent.madeAt(each -> each >= rewound));
            }
        });
        epochs.keySet().removeIf(name -> !name.equals(epoch));
        return lost;
    }

    /** The node starts, perhaps under a new name, so Redis need not know of its earlier writes. */
    public synchronized void start() {
        confirmed = Confirmed.NOTHING;
    }
}
