package io.stampede.redis;

import io.stampede.core.concurrent.Entropy;
import io.stampede.core.concurrent.Time;
import io.stampede.core.local.LocalBackend;
import io.stampede.redis.client.CommandExecutor;
import io.stampede.redis.client.KeyLayout;
import io.stampede.redis.client.RedisAvailability;
import io.stampede.redis.client.RedisContext;
import io.stampede.redis.client.RedisDriver;
import io.stampede.redis.client.Subscriber;
import io.stampede.redis.eviction.EvictedCaches;
import io.stampede.redis.eviction.Evictions;
import io.stampede.redis.eviction.HeardEvictions;
import io.stampede.redis.eviction.InvalidationMessage;
import io.stampede.redis.eviction.LocalLeases;
import io.stampede.redis.eviction.NearCacheLease;
import io.stampede.redis.eviction.OutageTtl;
import io.stampede.redis.eviction.Recoveries;
import io.stampede.redis.store.Leases;
import io.stampede.redis.store.OfflineRules;
import io.stampede.redis.store.StoreContext;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.DoubleSupplier;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** Puts the parts of one node together, and passes each message from Redis to the part that it is for. */
final class NodeParts {

    private static final Log log = LogFactory.getLog(NodeParts.class);

    final RedisDriver driver;
    final LocalBackend nearCache;
    final RedisContext redis;
    final StoreContext context;
    final RedisAvailability availability;
    final Evictions evictions;
    final LocalLeases localLeases;
    final Subscriber subscriber;
    final Heartbeat heartbeat;
    final PartitionCheck partitionCheck;
    final FleetLimits automaticLimits;
    final EvictedCaches evictedCaches = new EvictedCaches();
    final OutageTtl outageTtl;
    final Activity activity;
    final EntryToucher toucher;
    final ServerCheck check;
    final Surveys surveys;

    /** By the relaxed name of their upstream. */
    final Map<String, LedgerAllowance> budgets = new ConcurrentHashMap<>();

    /** @param onUse runs whenever a call needs more than a hit */
    NodeParts(
            RedisConnectionFactory factory, RedisSettings settings, Supplier<String> name, Runnable onUse, Time time) {
        DoubleSupplier random = Entropy::nextDouble;
        driver = RedisDriver.of(factory, time, random);
        KeyLayout layout = new KeyLayout(settings.keyPrefix(), driver.isCluster());
        nearCache = new LocalBackend(time, settings.copier(), settings.nearCacheBytes());
        availability = new RedisAvailability(layout.partitions(), time);
        redis = new RedisContext(
                name,
                onUse,
                layout,
                new CommandExecutor(driver, layout, settings.timeout(), availability, time, random),
                availability);
        List<NearCacheLease> nearCacheLeases = IntStream.range(0, layout.partitions())
                .mapToObj(partition -> new NearCacheLease(partition, settings.outageTtl(), nearCache::apply))
                .toList();
        partitionCheck = new PartitionCheck(redis, time);
        Leases leases = new Leases(redis, time);
        outageTtl = new OutageTtl(settings.outageTtl(), evictedCaches, layout.partitions());
        OfflineRules offlineRules =
                new OfflineRules(outageTtl, settings.timeout().toNanos() * 3 / 2);
        subscriber = new Subscriber(
                driver,
                redis.commands(),
                () -> List.of(layout.events(), layout.inbox(name.get())),
                this::onMessage,
                time,
                random);
        // A renewal is overdue once the next heartbeat has had its turn, and the time to be answered.
        long ticksToRenew = settings.timeout()
                .plusNanos(Heartbeat.INTERVAL)
                .dividedBy(redis.commands().tickLength());
        localLeases = new LocalLeases(layout.partitions(), availability, ticksToRenew, time);
        HeardEvictions heard =
                new HeardEvictions(nearCacheLeases, localLeases, subscriber::isListening, availability, time);
        context = new StoreContext(redis, leases, nearCacheLeases, offlineRules, heard, time);
        evictions = new Evictions(
                redis,
                nearCacheLeases,
                nearCache,
                localLeases,
                subscriber,
                leases::onEvicted,
                evictedCaches,
                heard,
                time);
        Recoveries recoveries = new Recoveries(redis, evictions, nearCacheLeases, evictedCaches, outageTtl, time);
        automaticLimits = new FleetLimits(availability.of(0));
        heartbeat = new Heartbeat(
                redis, nearCacheLeases, localLeases, subscriber, evictions, recoveries, automaticLimits, time);
        activity = new Activity(time, () -> heartbeat.tick(false));
        toucher = new EntryToucher(redis, time);
        check = new ServerCheck(driver, layout, time);
        surveys = new Surveys(redis, time);
    }

    /**
     * Passes on a message by its first letter: an Eviction, an Acknowledgement of one, a Wake-up for a lease's waiters,
     * a free permit of an Upstream, a Question, or a new primary's request for a Heartbeat. A malformed message is dropped.
     * If it was an eviction, the near-cache lease notices the gap in the numbers.
     */
    private void onMessage(String message) {
        try {
            String rest = message.substring(2);
            switch (message.charAt(0)) {
                case 'E' -> evictions.onMessage(InvalidationMessage.parse(message));
                case 'A' ->
                    evictions.onAck(rest.substring(0, rest.indexOf(' ')), rest.substring(rest.indexOf(' ') + 1));
                case 'W' -> context.leases().wake(rest);
                case 'U' -> Optional.ofNullable(budgets.get(rest)).ifPresent(LedgerAllowance::takeTurn);
                case 'Q' -> surveys.onQuestion(rest);
                case 'H' -> availability.hurryHeartbeat();
                default -> log.debug("Ignored a message of an unknown kind");
            }
        } catch (RuntimeException e) {
            log.debug("Ignored a malformed message", e);
        }
    }
}
