package io.stampede.spring.jdbc;

import io.stampede.core.cache.NamedCache;
import io.stampede.core.cache.TableWatcher;
import io.stampede.core.load.LoadContext;
import io.stampede.core.policy.Setting;
import io.stampede.core.policy.SetupException;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Checks each cache that has {@code evict-on-write}, and gives each of its loads a {@link LoadTables}. */
public final class TableReads implements TableWatcher {

    private final TableEvictions evictions;
    private final @Nullable DataSourceWatcher sources;
    private final Function<NamedCache, Optional<String>> findOffThreadMethod;
    private final Map<NamedCache, Optional<String>> offThreadMethods = new ConcurrentHashMap<>();

    /**
     * @param sources null if the application lacks spring-jdbc
     * @param findOffThreadMethod names a method of the cache that may run SQL on another thread
     */
    public TableReads(
            TableEvictions evictions,
            @Nullable DataSourceWatcher sources,
            Function<NamedCache, Optional<String>> findOffThreadMethod) {
        this.evictions = evictions;
        this.sources = sources;
        this.findOffThreadMethod = findOffThreadMethod;
    }

    @Override
    public void opening(NamedCache cache) {
        if (sources != null && sources.hasDataSource()) {
            cache.tables().noteDataSource();
        }
        if (cache.policy().evictOnWrite() && cache.policy().enabled()) {
            if (sources == null) {
                throw noDataSource(cache.name());
            }
            sources.requireAllSeen(cache.name());
            // Evictions of tables travel as those of tags do, since neither names a cache.
            cache.backend().expectTagEvictions(cache.name());
        }
    }

    static SetupException noDataSource(String cache) {
        return new SetupException(
                "Cache '" + cache + "' has evict-on-write, but the application has no DataSource to see writes on.",
                "Add spring-boot-starter-jdbc and a database, or set " + Setting.EVICT_ON_WRITE.of(cache) + "=false.");
    }

    @Override
    public WatchedLoad loadBegins(NamedCache cache) {
        boolean untraced = evictions.activate().transactions().contexts().holdUntracedEntities();
        if (!offThreadMethods.containsKey(cache)) {
            // Finding it may create beans, so it happens outside the map's lock.
            offThreadMethods.put(cache, findOffThreadMethod.apply(cache));
        }
        LoadTables load = new LoadTables(cache, Objects.requireNonNull(LoadContext.current()), evictions);
        offThreadMethods
                .getOrDefault(cache, Optional.empty())
                .ifPresent(method -> load.readUnknown(method + " may run SQL on another thread."));
        if (untraced) {
            load.readUnknown("A load's Hibernate session held entities that did not come from its present connection.");
        }
        WatchedConnection.addEarlierReadsTo(load);
        return load.begin();
    }
}
