package io.stampede.spring.adopt;

import io.stampede.core.cache.NamedCache;
import io.stampede.core.cache.Transaction;
import io.stampede.core.policy.Policy;
import io.stampede.core.store.Address;
import io.stampede.core.store.Lifetime;
import io.stampede.objects.key.Keys;
import io.stampede.objects.model.ClassInfo;
import io.stampede.spring.context.LazyBean;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** One of the application's {@code Cache} objects, with all that Stampede keeps beside it. */
final class AdoptedCache {

    private static final String TRANSACTION_AWARE =
            "org.springframework.cache.transaction.TransactionAwareCacheDecorator";

    private static final ClassValue<Optional<Method>> TARGET_GETTERS =
            ClassInfo.perClass(type -> type.getName().equals(TRANSACTION_AWARE)
                    ? Optional.of(ClassUtils.getMethod(type, "getTargetCache"))
                    : Optional.empty());

    /** A record that times nothing is needed only while writers and loads of its key may overlap. */
    private static final Duration UNTIMED_RECORD = Duration.ofMinutes(1);

    /** The cache as the application's manager gave it. */
    final Cache cache;

    /** The same, without a decorator that leaves writes until the commit. {@link CacheWriter} does that in its place. */
    final Cache target;

    final CacheKind kind;
    final Records records;
    final NamedCache named;
    final Adoption adoption;
    final CacheWriter writer;

    /** What code gets that asks the manager for this cache. */
    final Supplier<Cache> proxy;

    /** Whether a value may be served only while it has a record, because its own cache could keep it for too long. */
    final boolean needsRecord;

    /** Whether it is known when values expire. If not, a hit does not look for a record. */
    final boolean expires;

    /** The scope on a thread that has no caller's thread locals. It is found when it is first needed. */
    private final Supplier<CompletableFuture<@Nullable String>> scopeElsewhere;

    AdoptedCache(Cache cache, CacheKind kind, Records records, Adoption adoption) {
        this.cache = cache;
        this.kind = kind;
        this.records = records;
        this.adoption = adoption;
        target = targetOf(cache);
        named = records.entries.cache();
        Policy policy = named.policy();
        Duration expiry = kind.expiry();
        boolean limitsAge = records.hasTtl || policy.nullTtl().compareTo(policy.ttl()) < 0;
        // A write to a table removes only the record, and leaves the value in its cache.
        needsRecord = policy.evictOnWrite()
                || records.copies != null
                || (limitsAge && (expiry == null || expiry.compareTo(policy.nullTtl()) > 0));
        expires = needsRecord || kind.hasExpiry();
        writer = new CacheWriter(this);
        scopeElsewhere = new LazyBean<>(() -> CompletableFuture.supplyAsync(kind::scope, adoption.executor));
        proxy = new LazyBean<>(() -> (Cache) Proxies.of(cache, new DirectCache(this)));
    }

    static Cache targetOf(Cache cache) {
        return TARGET_GETTERS
                .get(cache.getClass())
                .map(getter -> (Cache) ReflectionUtils.invokeMethod(getter, cache))
                .orElse(cache);
    }

    /** A name's first cache in this process goes without a scope, so that the endpoint shows its keys as they are. */
    @Nullable
    String scope() {
        String scope = kind.scope();
        return Objects.equals(scope, records.plainScope) ? null : scope;
    }

    /** A cache may throw on a thread that has no tenant. */
    boolean hasScope(@Nullable String scope) {
        try {
            return Objects.equals(scope, scope());
        } catch (RuntimeException noTenant) {
            return false;
        }
    }

    boolean hasScopeOfAnyThread() {
        CompletableFuture<@Nullable String> elsewhere = scopeElsewhere.get();
        return elsewhere.handle((scope, failure) -> failure == null).join() && hasScope(elsewhere.join());
    }

    Object recordKey(Object key) {
        return Keys.scoped(scope(), kind.recordKey(key));
    }

    Address address(Object key) {
        return records.address(scope(), kind.recordKey(key));
    }

    /** The deadlines of a value that the application has made at this time. */
    Lifetime lifetime(Object key, @Nullable Object value, long madeAt) {
        Lifetime full = records.lifetime(value == null, madeAt);
        Duration own = expires ? kind.expiry(key, value) : UNTIMED_RECORD;
        return own == null ? full : full.limitedTo(own);
    }

    /** Answers whether what the cache holds now is free of {@link OldEntries}. For a caller who waits, it is. */
    CompletableFuture<Boolean> clearOldEntries(boolean waits) {
        return kind.isShared() ? records.oldEntries.areGone(this, waits) : OldEntries.GONE;
    }

    /** With copies, an outage of Redis leaves the application's cache alone, since its calls would only time out. */
    boolean isUnreachable() {
        return records.copies != null && records.isRedisOut();
    }

    /** Whether the caller's transaction has written what a value may have been read from, and must not be served it. */
    boolean isBypassed() {
        Transaction transaction = named.policy().evictOnWrite() ? adoption.transactions.current() : null;
        return transaction != null && transaction.bypassesAny();
    }

    long now() {
        return named.context().time().now();
    }
}
