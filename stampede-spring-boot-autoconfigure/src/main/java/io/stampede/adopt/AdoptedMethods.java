package io.stampede.adopt;

import io.stampede.annotation.CachedOperation;
import io.stampede.annotation.ExpressionContext;
import io.stampede.annotation.Operation;
import io.stampede.context.ContextPropagator;
import io.stampede.context.KeyScopes;
import io.stampede.engine.NamedCache;
import io.stampede.facade.AdoptedCache;
import io.stampede.intercept.CacheDefinitions;
import io.stampede.intercept.CacheableMethod;
import io.stampede.intercept.InterceptorFactory;
import io.stampede.intercept.RefusedMethod;
import io.stampede.policy.SetupException;
import io.stampede.transaction.Transactions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Function;
import java.util.function.Predicate;
import org.aopalliance.intercept.MethodInterceptor;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.cache.interceptor.CacheEvictOperation;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.CachePutOperation;
import org.springframework.cache.interceptor.CacheableOperation;

/** Builds the interceptors of adopted methods. Like the registry that calls it, it has no lock, and may repeat a step. */
public final class AdoptedMethods {

    private final AdoptedCaches adopted;
    private final ConfigurableListableBeanFactory beans;
    private final InterceptorFactory factory;
    private final CacheDefinitions definitions;
    private final KeyScopes scopes;
    private final Transactions transactions;
    private final ContextPropagator propagator;
    private final Map<Operation, List<CachedOperation>> parsedReads = new ConcurrentHashMap<>();
    private final Queue<WritingMethod> unchecked = new ConcurrentLinkedQueue<>();

    public AdoptedMethods(
            AdoptedCaches adopted,
            ConfigurableListableBeanFactory beans,
            InterceptorFactory factory,
            CacheDefinitions definitions,
            KeyScopes scopes,
            Transactions transactions,
            ContextPropagator propagator) {
        this.adopted = adopted;
        this.beans = beans;
        this.factory = factory;
        this.definitions = definitions;
        this.scopes = scopes;
        this.transactions = transactions;
        this.propagator = propagator;
    }

    /**
     * The interceptor of one bean's method, whose caches this opens.
     *
     * @param known the operations of all beans, among which are the other readers of those caches
     * @param owners gives, for a cache's name, the text for a bean that needs entries of its own there, or else null
     */
    public MethodInterceptor interceptor(
            String bean, Operation method, List<Operation> known, Function<String, @Nullable String> owners) {
        List<SetupException> obstacles = obstacles(method);
        if (!obstacles.isEmpty()) {
            return new RefusedMethod(
                    obstacles.get(0).problem(), obstacles.get(0).fix());
        }
        List<InterceptorFactory.Read> reads = new ArrayList<>();
        for (CachedOperation read : readsOf(method)) {
            SharedEntries shared = new SharedEntries(read, readersOf(read.cacheName(), known));
            reads.add(new InterceptorFactory.Read(read, shared.valueType(), owners.apply(read.cacheName())));
        }
        CacheableMethod cacheable = factory.adopting(bean, reads);
        List<AnnotatedWrite> early = writes(method, CacheEvictOperation.class, CacheEvictOperation::isBeforeInvocation);
        List<AnnotatedWrite> puts = writes(method, CachePutOperation.class, put -> true);
        List<AnnotatedWrite> late = writes(method, CacheEvictOperation.class, evict -> !evict.isBeforeInvocation());
        if (early.isEmpty() && puts.isEmpty() && late.isEmpty()) {
            return cacheable.interceptor();
        }
        WritingMethod writing = new WritingMethod(
                method,
                early,
                cacheable,
                writes(method, CacheableOperation.class, read -> true),
                puts,
                late,
                factory.asyncEvictor(method),
                scopes,
                transactions);
        unchecked.add(writing);
        return writing;
    }

    /** Compares the keys of the puts and evictions with those of the readers, all of which must be bound by now. */
    public void checkWriters() {
        for (WritingMethod method = unchecked.poll(); method != null; method = unchecked.poll()) {
            method.check();
        }
    }

    private List<SetupException> obstacles(Operation method) {
        return new MethodObstacles(method, adopted::contains, beans).all();
    }

    private List<CachedOperation> readersOf(String cache, List<Operation> known) {
        return known.stream()
                .filter(other -> other.adopted(CacheableOperation.class).stream()
                        .anyMatch(cacheable -> cacheable.getCacheNames().contains(cache)))
                .flatMap(other -> readsOf(other).stream())
                .filter(read -> read.cacheName().equals(cache))
                .toList();
    }

    /** A method that is refused reads nothing. Parsing may create beans, so it runs outside the map's lock. */
    private List<CachedOperation> readsOf(Operation method) {
        List<CachedOperation> reads = parsedReads.get(method);
        if (reads == null) {
            reads = !obstacles(method).isEmpty()
                    ? List.of()
                    : method.adopted(CacheableOperation.class).stream()
                            .flatMap(cacheable -> cacheable.getCacheNames().stream()
                                    .map(name -> CachedOperation.adopting(cacheable, name, context(method, cacheable))))
                            .toList();
            parsedReads.put(method, reads);
        }
        return reads;
    }

    private <T extends CacheOperation> List<AnnotatedWrite> writes(
            Operation method, Class<T> kind, Predicate<T> which) {
        return method.adopted(kind).stream()
                .filter(operation ->
                        which.test(operation) && !cachesOf(operation).isEmpty())
                .map(operation -> {
                    boolean early = operation instanceof CacheableOperation
                            || (operation instanceof CacheEvictOperation evict && evict.isBeforeInvocation());
                    ExpressionContext context = context(method, operation);
                    return new AnnotatedWrite(operation, cachesOf(operation), early ? context : context.withResult());
                })
                .toList();
    }

    private List<NamedCache> cachesOf(CacheOperation operation) {
        return operation.getCacheNames().stream()
                .filter(adopted::contains)
                .map(name -> Objects.requireNonNull(definitions.defineIfAdopted(name)))
                .toList();
    }

    private ExpressionContext context(Operation method, CacheOperation operation) {
        List<?> caches = cachesOf(operation).stream()
                .map(cache -> AdoptedCache.of(cache, scopes, transactions, propagator))
                .toList();
        return new ExpressionContext(method, () -> caches, beans, false);
    }
}
