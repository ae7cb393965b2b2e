package io.stampede.facade;

import io.stampede.context.KeyScopes;
import io.stampede.engine.CacheWrite;
import io.stampede.engine.NamedCache;
import io.stampede.engine.Transaction;
import io.stampede.engine.TypedCache;
import io.stampede.key.EvictedKey;
import io.stampede.key.KeyShapes;
import io.stampede.key.Keys;
import io.stampede.store.Address;
import io.stampede.store.Change;
import io.stampede.transaction.OpenTransaction;
import io.stampede.transaction.Transactions;
import java.lang.reflect.Type;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.interceptor.SimpleKey;
import org.springframework.core.ResolvableType;

/** The puts and evictions that one call makes in adopted caches, in their order. They are applied as one batch. */
public final class AdoptedWrites {

    private static final Log log = LogFactory.getLog(AdoptedWrites.class);

    /**
     * Who writes, as seen on their own thread.
     *
     * @param began how old the data behind a put may be, or null if it is current. If the key has been written since,
     *     nothing tells which value is newer, and the put only evicts.
     */
    public record Caller(
            KeyScopes scopes,
            Transactions transactions,
            @Nullable String scope,
            @Nullable Long began) {

        /** This thread's caller, who began to work out what they may put at that time, if it is known. */
        public static Caller of(KeyScopes scopes, Transactions transactions, @Nullable Long began) {
            Long firstRead = transactions.contexts().firstRead();
            Long own = firstRead != null && (began == null || firstRead < began) ? firstRead : began;
            return new Caller(
                    scopes, transactions, scopes.current(), Transaction.earliest(transactions.current(), own));
        }
    }

    private record Put(
            TypedCache target, Address address, @Nullable Object value) {}

    /** @param put what takes the place of the eviction, if it may be stored */
    private record Write(CacheWrite eviction, @Nullable Put put) {}

    private final Caller caller;
    private final Map<Change, Write> writes = new LinkedHashMap<>();

    public AdoptedWrites(Caller caller) {
        this.caller = caller;
    }

    public AdoptedWrites evict(NamedCache cache, @Nullable Object key) {
        CacheWrite.evictEqual(cache, caller.scope, EvictedKey.of(key)).forEach(each -> add(cache, each, null));
        return this;
    }

    public AdoptedWrites clear(NamedCache cache) {
        add(cache, CacheWrite.clear(cache, caller.scope), null);
        return this;
    }

    /**
     * Adds a put.
     *
     * @param shape the key's, from {@link KeyShapes}
     * @param declared the type that the value is declared to have, which tells lists of different elements apart
     */
    public AdoptedWrites put(NamedCache cache, @Nullable Object key, int shape, @Nullable Object value, Type declared) {
        evict(cache, key);
        Object plain = Keys.orUnusable(key);
        if (cache.policy().enabled() && !Keys.isUnusable(plain)) {
            String scope = cache.policy().scoped() ? caller.scope : null;
            Address address = caller.scopes.address(cache, scope, Keys.scoped(scope, plain), key, null);
            TypedCache target = target(cache, value, declared).forShape(shape);
            add(cache, CacheWrite.evict(cache, scope, plain), new Put(target, address, value));
        }
        return this;
    }

    private void add(NamedCache cache, CacheWrite eviction, @Nullable Put put) {
        if (cache.typedCaches().isEmpty()) {
            // No method reads the cache on this node. Opening a store tells the backend of it.
            cache.typedCache(DefaultCache.OWN_ENTRIES);
        }
        writes.remove(eviction.change());
        writes.put(eviction.change(), new Write(eviction, put));
    }

    /** The entries of the methods that could return the value. If that is unclear, only {@code Cache.get} finds it. */
    static TypedCache target(NamedCache cache, @Nullable Object value, Type declared) {
        List<TypedCache> fitting = cache.typedCaches().stream()
                .filter(each -> each.owner() == null && !each.valueType().equals(DefaultCache.OWN_ENTRIES))
                .filter(each -> DefaultCache.accepts(each, value))
                .toList();
        if (fitting.size() > 1) {
            fitting = fitting.stream()
                    .filter(each ->
                            ResolvableType.forType(each.valueType()).isAssignableFrom(ResolvableType.forType(declared)))
                    .toList();
        }
        return fitting.size() == 1 ? fitting.get(0) : cache.typedCache(DefaultCache.OWN_ENTRIES);
    }

    /** The writes with their values as they are now. A value that may show unsaved changes is not stored. */
    public List<CacheWrite> now() {
        return writes.values().stream()
                .map(write -> write.put == null || hasUnsavedChanges() ? write.eviction : snapshot(write.put))
                .toList();
    }

    /** The writes, with an eviction in place of each put. */
    public List<CacheWrite> evictions() {
        return writes.values().stream().map(Write::eviction).toList();
    }

    /** Applies the writes and waits for them, or in a transaction leaves them for its end. */
    public void apply() {
        if (writes.isEmpty()) {
            return;
        }
        OpenTransaction transaction = caller.transactions.current();
        caller.transactions.applyOrDeferToAnyEnd(transaction == null ? now() : evictions());
        for (Write write : writes.values()) {
            if (transaction != null && write.put != null) {
                transaction.putAtCommit(write.eviction, atCommit(write.eviction, write.put, transaction));
            }
        }
    }

    /** An entity is copied only after the commit, because the flush gives it its version and generated values. */
    private Supplier<CacheWrite> atCommit(CacheWrite eviction, Put put, Transaction transaction) {
        CacheWrite early = put.value == null || transaction.acceptsCopy(put.value) ? snapshot(put) : null;
        return () -> {
            try {
                return hasUnsavedChanges() ? eviction : early != null ? early : snapshot(put);
            } catch (RuntimeException e) {
                log.warn("A put in cache '" + put.target.cache().name() + "' failed, so its key is evicted.", e);
                return eviction;
            }
        };
    }

    private boolean hasUnsavedChanges() {
        return caller.transactions.contexts().haveUnsavedChanges();
    }

    private CacheWrite snapshot(Put put) {
        return CacheWrite.put(put.target, put.address, put.value, caller.began);
    }

    /** Raises advice if no method of the cache could have a key of this one's class. */
    public static void checkKey(NamedCache cache, @Nullable Object key, String evicter) {
        if (key != null) {
            checkKeyTypes(cache, List.of(key instanceof SimpleKey ? List.class : key.getClass()), evicter);
        }
    }

    /** Raises advice if no method of the cache could have a key that is made of these types. */
    public static void checkKeyTypes(NamedCache cache, List<Class<?>> types, String evicter) {
        List<NamedCache.Member> members = cache.members();
        if (!members.isEmpty()
                && !types.equals(List.of(Object.class))
                && members.stream()
                        .map(NamedCache.Member::keyTypes)
                        .noneMatch(read -> read.equals(List.of(Object.class)) || KeyShapes.canCoincide(types, read))) {
            cache.stats()
                    .recordMismatchedEviction(evicter + " uses a key that is made of " + names(types) + ", but "
                            + members.get(0).method() + " fills cache '" + cache.name() + "' with keys of "
                            + names(members.get(0).keyTypes()) + ", so their entries stay. Give both the same key."
                            + " Keys are compared by content and not as text, so 42 and \"42\" are two keys.");
        }
    }

    private static List<String> names(List<Class<?>> types) {
        return types.stream().map(Class::getSimpleName).toList();
    }
}
