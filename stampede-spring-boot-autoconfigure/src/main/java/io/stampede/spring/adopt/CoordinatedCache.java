package io.stampede.spring.adopt;

import io.stampede.core.concurrent.Futures;
import io.stampede.core.concurrent.WaitStrategy;
import io.stampede.spring.call.RefreshBlock;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;
import org.springframework.util.ClassUtils;

/**
 * An adopted cache as Spring's interceptor sees it during one call, or as code sees it that uses the {@code Cache} itself.
 * For a {@code @Cacheable} it tells the call of a miss, and takes the put that follows for a load's. Any other put is the
 * application's own.
 */
final class CoordinatedCache implements Cache {

    private final Cache cache;

    /** Null for a cache that is not adopted, but is read by a method that also reads one that is. */
    private final @Nullable AdoptedCache adopted;

    private final CachingCall call;
    private final boolean cacheable;

    /** The scope on the caller's thread. A blocking call stays there, and has no need of it. */
    private final @Nullable String scope;

    private boolean hasMissed;

    CoordinatedCache(Cache cache, @Nullable AdoptedCache adopted, CachingCall call, boolean cacheable) {
        this.cache = cache;
        this.adopted = adopted;
        this.call = call;
        this.cacheable = cacheable;
        scope = adopted != null && cacheable && !isBlocking() ? adopted.scope() : null;
    }

    private boolean isBlocking() {
        return call.method.style == CachingMethod.ResultStyle.BLOCKING;
    }

    static Cache unwrap(Cache cache) {
        return cache instanceof CoordinatedCache coordinated ? coordinated.cache : cache;
    }

    @Override
    public String getName() {
        return cache.getName();
    }

    @Override
    public Object getNativeCache() {
        return cache.getNativeCache();
    }

    private boolean loadsAnew() {
        return call.replayed != null || (cacheable && RefreshBlock.current() != null);
    }

    private @Nullable ValueWrapper copy(AdoptedCache in, Object key) {
        NearCopies copies = in.records.copies;
        return copies == null || loadsAnew() || in.records.warmKeys != null || in.isBypassed()
                ? null
                : copies.find(in.scope(), key);
    }

    private boolean skipsCache(AdoptedCache in) {
        return loadsAnew() || in.isUnreachable() || !in.named.policy().enabled();
    }

    /** Makes the next read a miss, because it is Spring's repetition of one that has just been made. */
    void missesAgain() {
        hasMissed = true;
    }

    @Override
    public @Nullable ValueWrapper get(Object key) {
        if (hasMissed) {
            hasMissed = false;
            return null;
        }
        if (adopted == null) {
            return loadsAnew() ? null : cache.get(key);
        }
        ValueWrapper copy = copy(adopted, key);
        if (copy != null) {
            return copy;
        }
        adopted.clearOldEntries(/* waits= */ true);
        AdoptedRead lookup = new AdoptedRead(adopted, key, false);
        ValueWrapper value = skipsCache(adopted) ? null : read(lookup, () -> cache.get(key));
        if (value != null && lookup.isHit(value)) {
            call.read(lookup);
            return value;
        }
        CompletableFuture<Optional<ValueWrapper>> hit = hitAfterAll(lookup, WaitStrategy.BLOCKING);
        if (Futures.failureOf(hit) instanceof RuntimeException e) {
            throw e;
        }
        return hit.join().orElse(null);
    }

    @Override
    public @Nullable CompletableFuture<?> retrieve(Object key) {
        if (adopted == null) {
            return loadsAnew() ? null : cache.retrieve(key);
        }
        ValueWrapper copy = copy(adopted, key);
        if (copy != null) {
            return CompletableFuture.completedFuture(copy);
        }
        CompletableFuture<Boolean> usable = adopted.clearOldEntries(/* waits= */ !adopted.writer.mustNotWait());
        AdoptedRead lookup = new AdoptedRead(adopted, key, true);
        CompletableFuture<?> found = skipsCache(adopted) ? null : read(lookup, () -> cache.retrieve(key));
        if (found == null) {
            call.missed(lookup);
            return null;
        }
        boolean atOnce = found.isDone() && !adopted.kind.isShared();
        lookup.missedAtOnce = atOnce;
        call.read(lookup);
        CompletableFuture<@Nullable Object> answer = new CompletableFuture<>();
        found.thenCombine(usable, (retrieved, isUsable) -> isUsable ? retrieved : null)
                .whenComplete((retrieved, failure) -> {
                    if (failure != null) {
                        lookup.failed = true;
                        call.missed(lookup);
                        found.whenComplete((none, own) -> answer.completeExceptionally(own));
                        return;
                    }
                    ValueWrapper value = AdoptedRead.wrapped(retrieved);
                    CompletableFuture<Optional<ValueWrapper>> hit =
                            Futures.attempt(() -> value != null && lookup.isHit(value)
                                    ? CompletableFuture.completedFuture(Optional.of(value))
                                    : hitAfterAll(lookup, WaitStrategy.resumingOn(call.adoption.executor)));
                    Futures.<@Nullable Object>forward(
                            hit.thenApply(served ->
                                    served.isPresent() && served.get() == value ? retrieved : served.orElse(null)),
                            answer);
                });
        return atOnce && !answer.isCompletedExceptionally() && answer.getNow(true) == null ? null : answer;
    }

    private <T> @Nullable T read(AdoptedRead lookup, Supplier<@Nullable T> reading) {
        try {
            return reading.get();
        } catch (RuntimeException e) {
            lookup.failed = true;
            call.missed(lookup);
            throw e;
        }
    }

    /** A value that is held counts as a miss if the call can refresh it, because only a miss makes Spring run the method. */
    private CompletableFuture<Optional<ValueWrapper>> hitAfterAll(AdoptedRead lookup, WaitStrategy waitStrategy) {
        CompletableFuture<Optional<ValueWrapper>> hit = lookup.held != null && !(cacheable && call.mayRefresh())
                ? lookup.withoutRefresh(waitStrategy)
                : CompletableFuture.completedFuture(Optional.empty());
        return hit.thenApply(served -> {
            if (served.isEmpty()) {
                call.missed(lookup);
            }
            return served;
        });
    }

    @Override
    @SuppressWarnings("unchecked") // checked just before
    public <T> @Nullable T get(Object key, @Nullable Class<T> type) {
        ValueWrapper found = get(key);
        Object value = found == null ? null : found.get();
        if (value != null && type != null && !ClassUtils.isAssignableValue(type, value)) {
            throw new IllegalStateException("Cached value is not of required type [" + type.getName() + "]: " + value);
        }
        return (T) value;
    }

    /** The cache's own method of this name would put the value with no regard to evictions. */
    @Override
    @SuppressWarnings("unchecked") // as with any cache, a value's type is the caller's to know
    public <T> @Nullable T get(Object key, Callable<T> loader) {
        if (adopted == null) {
            return cache.get(key, loader);
        }
        call.sync = true;
        ValueWrapper found = get(key);
        if (found != null) {
            return (T) found.get();
        }
        T value;
        try {
            value = loader.call();
        } catch (Exception e) {
            throw new ValueRetrievalException(key, loader, e);
        }
        try {
            put(key, value);
        } finally {
            // If the put fails, an error handler may have Spring call the method again, which must not wait for this
            // load.
            call.endLoad();
        }
        return value;
    }

    @Override
    @SuppressWarnings("unchecked")
    public <T> CompletableFuture<T> retrieve(Object key, Supplier<CompletableFuture<T>> loader) {
        if (adopted == null) {
            return cache.retrieve(key, loader);
        }
        call.sync = true;
        // A stage that a caller has cancelled never runs, so the caller gets a copy.
        Supplier<CompletableFuture<T>> load = () -> loader.get()
                .thenApply(value -> {
                    put(key, value);
                    return value;
                })
                .whenComplete((value, failure) -> call.endLoad())
                .copy();
        CompletableFuture<?> found = retrieve(key);
        return found == null
                ? load.get()
                : found.thenApply(AdoptedRead::wrapped)
                        .thenCompose(
                                hit -> hit == null ? load.get() : CompletableFuture.completedFuture((T) hit.get()));
    }

    @Override
    public void put(Object key, @Nullable Object value) {
        if (!cacheable) {
            write(
                    key,
                    writer -> writer.put(key, value),
                    (errors, e) -> errors.handleCachePutError(e, cache, key, value));
        } else if (!call.isServed()) {
            putLoaded(key, value);
        }
    }

    private void putLoaded(Object key, @Nullable Object value) {
        if (adopted == null) {
            cache.put(key, value);
        } else {
            // An asynchronous call may end on a thread that has another tenant or none, and its result is not theirs.
            call.putLoaded(adopted, key, value, () -> isBlocking() || adopted.hasScope(scope));
        }
    }

    @Override
    public @Nullable ValueWrapper putIfAbsent(Object key, @Nullable Object value) {
        return writer().putIfAbsent(key, value);
    }

    @Override
    public void evict(Object key) {
        write(key, writer -> writer.evict(key), (errors, e) -> errors.handleCacheEvictError(e, cache, key));
    }

    @Override
    public boolean evictIfPresent(Object key) {
        return Objects.requireNonNull(adopted).writer.evictIfPresent(key);
    }

    @Override
    public void clear() {
        write(null, CacheWriter::clear, (errors, e) -> errors.handleCacheClearError(e, cache));
    }

    @Override
    public boolean invalidate() {
        return Objects.requireNonNull(adopted).writer.invalidate();
    }

    /** Only a cache that is adopted is wrapped for anything but a {@code @Cacheable}. Old entries go first, or a put would go with them. */
    private CacheWriter writer() {
        AdoptedCache in = Objects.requireNonNull(adopted);
        in.clearOldEntries(/* waits= */ !in.writer.mustNotWait());
        return in.writer;
    }

    /** @param key null for a write of all keys */
    private void write(@Nullable Object key, Consumer<CacheWriter> write, CallWrites.OnError onError) {
        CacheWriter writer = writer();
        if (!writer.deferred(key, () -> write.accept(writer))) {
            call.writes.run(writer.movesWrites(), () -> write.accept(writer), onError);
        }
    }
}
