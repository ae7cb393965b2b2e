package io.stampede.intercept;

import io.stampede.StampedeSafe;
import io.stampede.annotation.AnnotationSettings;
import io.stampede.annotation.CacheExpression;
import io.stampede.annotation.KeyResolver;
import io.stampede.annotation.MethodArguments;
import io.stampede.annotation.Operation;
import io.stampede.annotation.ReturnType;
import io.stampede.annotation.TagExpressions;
import io.stampede.context.KeyScopes;
import io.stampede.engine.NamedCache;
import io.stampede.engine.TypedCache;
import io.stampede.intercept.KeyedCall.Item;
import io.stampede.key.Keys;
import io.stampede.policy.SettingValue;
import io.stampede.store.Address;
import io.stampede.store.Count;
import io.stampede.store.Entry;
import io.stampede.transaction.Transactions;
import java.lang.reflect.Type;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/** A {@code @StampedeSafe} method of one bean. It serves plain hits itself, and hands all else to its delivery. */
public final class CachedMethod implements MethodInterceptor {

    private final Operation operation;
    private final int arity;
    private final InterceptorContext interceptorContext;
    private final KeyScopes scopes;
    private final Transactions transactions;
    private final NamedCache cache;
    private final TypedCache typedCache;
    private final KeyResolver keys;
    private final TagExpressions tags;
    private final @Nullable CacheExpression condition;
    private final @Nullable CacheExpression unless;
    private final @Nullable Batch batch;
    private final ResultAdapter resultAdapter;
    private final ReturnTypeHandler returnTypeHandler;
    private final boolean servesAtOnce;

    /** Whether the method is known to answer a missing thing with null, and not with an exception. */
    private volatile boolean returnsNull;

    public CachedMethod(
            Operation operation,
            String defaultName,
            CacheDefinitions definitions,
            InterceptorContext interceptorContext) {
        StampedeSafe safe = Objects.requireNonNull(operation.safe());
        this.operation = operation;
        this.interceptorContext = interceptorContext;
        arity = operation.arity();
        scopes = interceptorContext.scopes();
        transactions = interceptorContext.transactions();
        ReturnType returned = ReturnType.of(operation);
        returned.requireKnownEnd(operation);
        batch = operation.batch() ? new Batch(operation, returned.result()) : null;
        Type valueType = batch != null
                ? batch.valueType()
                : returned.isOptional() ? ReturnType.argument(returned.result(), 0) : returned.result();
        ReturnType.requireCacheable(operation, valueType);
        resultAdapter = ResultAdapter.of(operation, returned);
        returnTypeHandler = ReturnTypeHandler.of(returned.style(), interceptorContext);
        servesAtOnce = batch == null && !returnTypeHandler.isLazy();

        SettingValue named = AnnotationSettings.text("name", safe.name(), operation, interceptorContext);
        String name = named == null ? defaultName : named.value();
        keys = new KeyResolver(operation, safe.key(), safe.keyGenerator(), name, false, interceptorContext);
        keys.check();
        tags = TagExpressions.of(safe.tags(), operation, name, false, interceptorContext);
        condition = CacheExpression.of("condition", safe.condition(), operation, name, false, interceptorContext);
        unless = CacheExpression.of("unless", safe.unless(), operation, name, true, interceptorContext);
        cache = definitions.define(
                name, operation.toString(), AnnotationSettings.settings(safe, operation, interceptorContext));
        cache.add(new NamedCache.Member(
                operation.toString(), batch == null ? keys.types() : batch.keyTypes(keys.types()), !tags.isEmpty()));
        typedCache = cache.typedCache(valueType);
        returnsNull = batch != null || returned.isOptional();
        if (batch != null) {
            typedCache.holdsAbsences();
        }
    }

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        if (condition != null && !condition.holds(MethodArguments.of(invocation, arity), null)) {
            cache.counts().add(Count.BYPASSED_BY_CONDITION);
            return invocation.proceed();
        }
        if (!servesAtOnce) {
            return batch != null && batch.lacksIds(invocation)
                    ? invocation.proceed()
                    : returnTypeHandler.deliver(this, invocation);
        }
        String scope = scopes.current(cache);
        int position = keys.position();
        Object key = Keys.scoped(
                scope,
                position >= 0
                        ? keys.ofValue(invocation.getArguments()[position])
                        : keys.of(MethodArguments.of(invocation, arity), null));
        Entry entry = transactions.hasEvicted() ? null : typedCache.hit(key);
        Object value = entry == null ? null : entry.value();
        if (entry != null && couldReturn(value)) {
            return returnTypeHandler.completed(resultAdapter.toCaller(value));
        }
        return returnTypeHandler.deliver(new CachedInvocation(this, invocation, scope, single(invocation, key), true));
    }

    /** Works out the scope and keys, on this thread and from the arguments as they are now. */
    CachedInvocation plan(MethodInvocation invocation) {
        String scope = scope();
        MethodArguments methodArguments = MethodArguments.of(invocation, arity);
        KeyedCall call = batch == null
                ? single(invocation, keyOf(scope, methodArguments))
                : batch.plan(invocation, methodArguments, one -> keyOf(scope, one));
        return new CachedInvocation(this, invocation, scope, call, false);
    }

    private KeyedCall single(MethodInvocation invocation, Object key) {
        List<Item> items = List.of(new Item(MethodArguments.of(invocation, arity), key));
        return new KeyedCall() {
            @Override
            public List<Item> items() {
                return items;
            }

            @Override
            public @Nullable Object[] arguments(List<Item> missing) {
                return invocation.getArguments().clone();
            }

            @Override
            public List<@Nullable Object> split(List<Item> loaded, @Nullable Object result) {
                if (result == null) {
                    returnsNull = true;
                }
                return Collections.singletonList(resultAdapter.toCache(result));
            }

            @Override
            public @Nullable Object assemble(List<@Nullable Object> values) {
                return resultAdapter.toCaller(values.get(0));
            }
        };
    }

    @Nullable
    String scope() {
        return scopes.current(cache);
    }

    Object keyOf(@Nullable String scope, MethodArguments methodArguments) {
        return Keys.scoped(scope, keys.of(methodArguments, null));
    }

    Address address(@Nullable String scope, Item item) {
        return scopes.address(cache, scope, item.key(), tags.ofEntry(item.methodArguments()));
    }

    boolean couldReturn(@Nullable Object value) {
        return value != null || returnsNull || !typedCache.mayHoldAbsences();
    }

    boolean keeps(Item item, @Nullable Object value) {
        return unless == null || !unless.holds(item.methodArguments(), value);
    }

    /** Whether a load on any other thread would, as far as we can tell, have another key or scope. */
    boolean isBoundToThread() {
        return cache.backgroundDisabledReason() != null
                || ((scope() != null || keys.dependsOnThread())
                        && !interceptorContext.contextPropagator().hasApplicationDecorator());
    }

    boolean keyDependsOnThread() {
        return keys.dependsOnThread();
    }

    boolean isBatch() {
        return batch != null;
    }

    TypedCache typedCache() {
        return typedCache;
    }

    InterceptorContext interceptorContext() {
        return interceptorContext;
    }

    @Override
    public String toString() {
        return operation.toString();
    }
}
