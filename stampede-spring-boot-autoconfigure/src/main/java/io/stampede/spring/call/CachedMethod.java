package io.stampede.spring.call;

import io.stampede.core.cache.NamedCache;
import io.stampede.core.cache.TypedCache;
import io.stampede.core.store.Address;
import io.stampede.core.store.Count;
import io.stampede.core.store.Entry;
import io.stampede.objects.key.Keys;
import io.stampede.spring.call.KeyedCall.Item;
import io.stampede.spring.context.CallerContext;
import io.stampede.spring.method.CacheExpression;
import io.stampede.spring.method.CachedOperation;
import io.stampede.spring.method.KeyResolver;
import io.stampede.spring.method.MethodArguments;
import io.stampede.spring.method.Operation;
import io.stampede.spring.method.TagExpressions;
import io.stampede.spring.transaction.PersistenceContexts;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.core.KotlinDetector;

/**
 * The interceptor of one bean's {@code @StampedeSafe} method. It serves a hit from this process itself. Every other
 * call becomes a {@link KeyedCall}, which its {@link ReturnTypeHandler} sends through the read path.
 */
final class CachedMethod implements MethodInterceptor {

    private final Operation operation;
    private final int arity;
    private final KeyResolver keys;
    private final TagExpressions tags;
    private final boolean tagsResults;
    private final @Nullable CacheExpression condition;
    private final @Nullable CacheExpression unless;
    private final NamedCache cache;
    private final TypedCache typedCache;
    private final @Nullable Batch batch;
    private final ResultAdapter resultAdapter;
    private final ReturnTypeHandler returnTypeHandler;
    private final CurrentCaller caller;
    private final @Nullable CallKeeper keeper;

    private final boolean triesHitFirst;
    private final Consumer<String> onUnusableKey;

    /** Whether the method is known to answer a missing thing with null, and not with an exception. */
    private volatile boolean returnsNull;

    CachedMethod(
            CachedOperation cached,
            TypedCache typedCache,
            @Nullable Batch batch,
            ResultAdapter resultAdapter,
            ReturnTypeHandler returnTypeHandler,
            CurrentCaller caller,
            @Nullable CallKeeper keeper) {
        this.keeper = keeper;
        operation = cached.operation();
        arity = operation.arity();
        keys = cached.keys();
        tags = cached.tags();
        tagsResults = tags.useResult();
        condition = cached.condition();
        unless = cached.unless();
        cache = typedCache.cache();
        this.typedCache = typedCache;
        this.batch = batch;
        this.resultAdapter = resultAdapter;
        this.returnTypeHandler = returnTypeHandler;
        this.caller = caller;
        onUnusableKey = reason ->
                typedCache.cache().stats().recordUnusableKey(cached.keys().advice(reason));
        triesHitFirst = batch == null && !returnTypeHandler.isLazy();
        returnsNull = batch != null || resultAdapter.optional();
    }

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        if (!passesCondition(invocation)) {
            return invocation.proceed();
        }
        if (!triesHitFirst) {
            return batch != null && batch.lacksIds(invocation)
                    ? invocation.proceed()
                    : returnTypeHandler.resolveKeysAndRead(this, invocation);
        }
        String scope = caller.scopes().current(cache);
        int position = keys.position();
        Object argument = position >= 0 ? invocation.getArguments()[position] : null;
        Object source = argument != null ? argument : keys.source(MethodArguments.of(invocation, arity), null);
        return hitOrRead(invocation, scope, source);
    }

    /** Every hit runs this, so nothing before the last line should allocate more than the key needs. */
    private @Nullable Object hitOrRead(MethodInvocation invocation, @Nullable String scope, @Nullable Object source)
            throws Throwable {
        Object key = key(scope, source);
        Entry entry = caller.hit(typedCache, key);
        Object value = entry == null ? null : entry.value();
        if (entry != null && couldReturn(value)) {
            if (keeper != null && keeper.wantsCall(key)) {
                keeper.noteRead(
                        new SingleCall(invocation, scope, source, key),
                        returnTypeHandler.runner(),
                        CallerContext.SAME_THREAD,
                        null);
            }
            return returnTypeHandler.completed(resultAdapter.toCaller(value));
        }
        return returnTypeHandler.read(new SingleCall(invocation, scope, source, key));
    }

    private boolean passesCondition(MethodInvocation invocation) {
        if (condition != null && !condition.holds(MethodArguments.of(invocation, arity), null)) {
            cache.counts().add(Count.BYPASSED_BY_CONDITION);
            return false;
        }
        return true;
    }

    /** Works out the scope and keys, on this thread and from the arguments as they are now. */
    KeyedCall resolveKeys(MethodInvocation invocation) {
        String scope = scope();
        MethodArguments methodArguments = MethodArguments.of(invocation, arity);
        if (batch != null) {
            return batch.call(this, invocation, scope, methodArguments);
        }
        Object source = keys.source(methodArguments, null);
        return new SingleCall(invocation, scope, source, key(scope, source));
    }

    /** Rebuilds a kept call, without working out its keys. Only a batch has ids. */
    KeyedCall restore(MethodInvocation invocation, @Nullable String scope, List<Object> keptKeys, List<?> ids) {
        return batch == null
                ? new SingleCall(invocation, scope, null, keptKeys.get(0))
                : batch.restore(this, invocation, scope, MethodArguments.of(invocation, arity), keptKeys, ids);
    }

    /** Null unless the cache has {@code keep-warm}. */
    @Nullable
    CallKeeper keeper() {
        return keeper;
    }

    @Nullable
    String scope() {
        return caller.scopes().current(cache);
    }

    /** What the key of one id of a batch is made of. The batch's collection is at this position among the arguments. */
    @Nullable
    Object sourceOf(@Nullable Object id, MethodArguments ofCall, int position) {
        return keys.position() == position ? id : keys.source(ofCall.with(position, id), null);
    }

    Object key(@Nullable String scope, @Nullable Object source) {
        return Keys.scoped(scope, Keys.orUnusable(source, onUnusableKey));
    }

    /** Works a key out again. Unlike {@link #key}, it does not count one that is unusable. */
    Object keyOf(@Nullable String scope, MethodArguments methodArguments) {
        return Keys.scoped(scope, Keys.orUnusable(keys.source(methodArguments, null)));
    }

    Address address(@Nullable String scope, Item item) {
        return caller.scopes().address(cache, scope, item.key(), item.source(), tags.ofEntry(item.methodArguments()));
    }

    /** The groups of the tags that use {@code #result}. */
    List<String> groupsOf(@Nullable String scope, Item item, @Nullable Object value) {
        return tagsResults
                ? caller.scopes().groupsOfTags(cache, scope, tags.ofResult(item.methodArguments(), value))
                : List.of();
    }

    /**
     * Whether the method could have returned this cached value. A batch that shares the cache stores null for an id
     * that it did not find. A method that throws for such an id must not be served that null.
     */
    boolean couldReturn(@Nullable Object value) {
        return value != null || returnsNull || !typedCache.mayHoldAbsences();
    }

    /** Whether {@code unless} lets this value be stored. */
    boolean keeps(Item item, @Nullable Object value) {
        return unless == null || !unless.holds(item.methodArguments(), value);
    }

    /**
     * Whether a load should stay on the caller's thread. That is so if the key or scope may come from a thread local
     * and no {@code TaskDecorator} carries it, or if a load has already found another key on another thread.
     */
    boolean isBoundToThread() {
        return cache.backgroundDisabledReason() != null
                || ((scope() != null || keys.dependsOnThread())
                        && !caller.propagator().hasApplicationDecorator());
    }

    /**
     * Whether an asynchronous load may start away from its caller's thread. The application allows that by asking for
     * background loads. A {@code TaskDecorator} does not, because it may carry only some of the thread locals. A suspending
     * function runs in its caller's coroutine context, whichever thread starts it.
     */
    boolean mayStartOnAnyThread() {
        return cache.refreshesInBackground() || KotlinDetector.isSuspendingFunction(operation.method());
    }

    CurrentCaller caller() {
        return caller;
    }

    PersistenceContexts persistenceContexts() {
        return caller.transactions().contexts();
    }

    @Nullable
    String parameterLeftOutOfKey(Item item) {
        return keys.parameterLeftOut(item.methodArguments(), item.source());
    }

    boolean keyDependsOnThread() {
        return keys.dependsOnThread();
    }

    /** Whether {@link #invoke} looks for a hit before the read path. It does not for a batch or a publisher. */
    boolean triesHitFirst() {
        return triesHitFirst;
    }

    boolean isAsynchronous() {
        return returnTypeHandler instanceof ReturnTypeHandler.Asynchronous;
    }

    boolean isBatch() {
        return batch != null;
    }

    TypedCache typedCache() {
        return typedCache;
    }

    @Override
    public String toString() {
        return operation.toString();
    }

    /** A call that is not a batch: it has one key, and the method's result is that key's value. */
    private final class SingleCall extends KeyedCall {

        private final MethodArguments methodArguments;
        private final @Nullable Object source;

        SingleCall(MethodInvocation invocation, @Nullable String scope, @Nullable Object source, Object key) {
            super(CachedMethod.this, invocation, scope, new Object[] {key});
            this.methodArguments = MethodArguments.of(invocation, arity);
            this.source = source;
        }

        @Override
        Item item(int position) {
            return new Item(methodArguments, null, source, keys()[position]);
        }

        @Override
        @Nullable
        Object[] argumentsFor(List<Item> wanted) {
            return originalArguments().clone();
        }

        @Override
        List<@Nullable Object> split(List<Item> loaded, @Nullable Object result) {
            if (result == null) {
                returnsNull = true;
            }
            return Collections.singletonList(resultAdapter.toCache(result));
        }

        @Override
        @Nullable
        Object assemble(List<@Nullable Object> values) {
            return resultAdapter.toCaller(values.get(0));
        }
    }
}
