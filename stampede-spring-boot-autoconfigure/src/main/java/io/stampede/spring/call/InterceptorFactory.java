package io.stampede.spring.call;

import io.stampede.KeyScope;
import io.stampede.Mode;
import io.stampede.core.cache.NamedCache;
import io.stampede.core.cache.TypedCache;
import io.stampede.core.policy.Policy;
import io.stampede.core.policy.Setting;
import io.stampede.core.policy.SetupException;
import io.stampede.core.warm.WarmKeys;
import io.stampede.core.warm.Warmer;
import io.stampede.objects.copy.ValueCopier;
import io.stampede.objects.model.AccessRefusedException;
import io.stampede.objects.model.DeclaredClasses;
import io.stampede.spring.method.BeanIndex;
import io.stampede.spring.method.CacheLookup;
import io.stampede.spring.method.CachedOperation;
import io.stampede.spring.method.DeclaredTags;
import io.stampede.spring.method.ExpiresExpression;
import io.stampede.spring.method.Operation;
import io.stampede.spring.method.ReturnType;
import io.stampede.spring.write.EvictingMethod;
import java.lang.reflect.Type;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.env.Environment;

/** Builds the interceptor of an annotated method, and hands it the collaborators that it needs. */
public final class InterceptorFactory {

    private final ConfigurableListableBeanFactory beans;
    private final Environment environment;
    private final CacheDefinitions definitions;
    private final CurrentCaller caller;
    private final Warmer warmer;
    private final ValueCopier copier;
    private final Executor continuations;
    private final Function<ReturnType.ReturnStyle, ReturnTypeHandler> handlers;
    private final DeclaredTags declaredTags = new DeclaredTags();
    private final ConstantsInUse constants;

    /** @param continuations where asynchronous calls go on after a wait */
    public InterceptorFactory(
            BeanIndex index,
            Environment environment,
            CacheDefinitions definitions,
            CurrentCaller caller,
            Executor continuations,
            Warmer warmer,
            ValueCopier copier) {
        this.warmer = warmer;
        this.copier = copier;
        beans = index.factory();
        this.environment = environment;
        this.definitions = definitions;
        this.caller = caller;
        this.continuations = continuations;
        constants = new ConstantsInUse(index);
        handlers = style -> switch (style) {
            case BLOCKING -> new BlockingReturnTypeHandler();
            case FUTURE -> new FutureReturnTypeHandler(caller, continuations);
            case MONO, FLUX -> ReactorReturnTypeHandler.of(style, caller, continuations);
        };
    }

    /**
     * The interceptor of a {@code @StampedeSafe} method, whose cache this opens. Doing so twice for one method is
     * harmless: both interceptors use the same cache.
     *
     * @param defaultName the cache's name if the annotation gives none
     * @param owner stands for the bean if no other bean may read its entries, and is otherwise null
     * @param instanceState what could make the instances of the bean answer differently, or null if nothing could
     */
    public MethodInterceptor caching(
            Operation operation, String defaultName, @Nullable String owner, @Nullable String instanceState) {
        ReturnType returned = ReturnType.of(operation);
        returned.requireKnownEnd(operation);
        Batch batch = operation.batch() ? new Batch(operation, returned.result()) : null;
        Type valueType = batch != null ? batch.valueType() : returned.value();
        ReturnType.requireCacheable(operation, valueType);

        CachedOperation cached = CachedOperation.of(operation, defaultName, beans, environment);
        ExpiresExpression expires = cached.expires();
        if (expires != null) {
            expires.check(valueType);
        }
        NamedCache cache = definitions.define(cached.cacheName(), operation.toString(), cached.settings());
        List<Class<?>> keyTypes = batch == null
                ? cached.keys().types()
                : batch.parameter().keyTypes(cached.keys().types());
        cache.add(new NamedCache.CacheMethod(
                operation.toString(), keyTypes, !cached.tags().isEmpty()));
        if (!cache.policy().enabled()) {
            return MethodInvocation::proceed;
        }
        if (instanceState != null
                && cache.policy().scoped()
                && !cached.keys().dependsOnThread()
                && beans.getBeanNamesForType(KeyScope.class, true, false).length == 0) {
            return new RefusedMethod(
                    operation + " would give one instance's answers to all others: " + instanceState + ".",
                    "Put what differs into the key, as in key = \"{#root.target.userId, #id}\", or declare a KeyScope"
                            + " bean that returns it. If all instances answer alike, set "
                            + Setting.SCOPED.of(cache.name()) + "=false.");
        }
        requireConstructible(operation, valueType, cache.policy());
        constants.register(operation);
        TypedCache typedCache = cache.typedCache(valueType, owner);
        if (expires != null) {
            typedCache.addExpiry(expires.text(), expires::timeToLive);
        }
        if (batch != null) {
            typedCache.markFilledByBatch();
        }
        return cachedMethod(declaredTags.add(cached, valueType, keyTypes), typedCache, batch);
    }

    private static void requireConstructible(Operation operation, Type valueType, Policy policy) {
        boolean decoded = policy.mode() != Mode.LOCAL && policy.serializer() == null;
        try {
            if (decoded || policy.copy()) {
                DeclaredClasses.requireConstructible(valueType, decoded);
            }
        } catch (AccessRefusedException e) {
            throw new SetupException("The values of " + operation + " cannot be cached. " + e.problem(), e.fix());
        }
    }

    private CachedMethod cachedMethod(CachedOperation cached, TypedCache typedCache, @Nullable Batch batch) {
        ReturnType returned = ReturnType.of(cached.operation());
        WarmKeys warmKeys = warmer.keysOf(typedCache);
        return new CachedMethod(
                cached,
                typedCache,
                batch,
                ResultAdapter.of(cached.operation(), returned),
                handlers.apply(returned.style()),
                caller,
                warmKeys == null ? null : new CallKeeper(warmKeys, copier, caller));
    }

    /**
     * The interceptor of a method with {@code @StampedeEvict} annotations.
     *
     * @param inner runs the method, through its cache if it has one
     */
    public EvictingMethod evicting(Operation operation, MethodInterceptor inner, CacheLookup caches) {
        return new EvictingMethod(
                operation, inner, beans, environment, caches, caller.scopes(), caller.transactions(), continuations);
    }
}
