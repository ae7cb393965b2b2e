package io.stampede.spring.call;

import io.stampede.core.store.Address;
import io.stampede.core.store.Store.PreparedValue;
import io.stampede.objects.copy.CopyOnRead;
import io.stampede.spring.method.MethodArguments;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;

/** A call of a cached method with its scope and keys worked out. It has one key, or in a batch one for each id. */
abstract class KeyedCall {

    /**
     * One entry that the call needs.
     *
     * @param methodArguments in a batch, these have the id in place of the collection
     * @param id null unless the call is a batch
     * @param source the value, found in these arguments, that the key is made of
     * @param key the key with its scope
     */
    record Item(
            MethodArguments methodArguments,
            @Nullable Object id,
            @Nullable Object source,
            Object key) {}

    private final CachedMethod method;
    private final MethodInvocation invocation;
    private final @Nullable String scope;
    private final Object[] keys;
    private final @Nullable RefreshBlock refresh = RefreshBlock.current();
    private volatile boolean hasRefreshed;

    /** @param keys with their scope. A batch has one for each id, even if ids repeat. */
    KeyedCall(CachedMethod method, MethodInvocation invocation, @Nullable String scope, Object[] keys) {
        this.method = method;
        this.invocation = invocation;
        this.scope = scope;
        this.keys = keys;
    }

    /** Makes the item of the key at this position. A hit needs none. */
    abstract Item item(int position);

    /** The arguments with which the method loads just these items. */
    abstract @Nullable Object[] argumentsFor(List<Item> wanted);

    /** Finds the value of each of these items in what the method returned. */
    abstract List<@Nullable Object> split(List<Item> loaded, @Nullable Object result);

    /** Builds the caller's result from the values of all items. */
    abstract @Nullable Object assemble(List<@Nullable Object> values);

    /**
     * Runs the inner advice and the method itself, to load these items. Each run uses a clone of the invocation,
     * because Spring's remembers how far it has got, and a second run would skip the inner advice.
     */
    final @Nullable Object proceed(List<Item> wanted) throws Throwable {
        MethodInvocation clone = ((ProxyMethodInvocation) invocation).invocableClone(argumentsFor(wanted));
        return ExposeInvocationInterceptor.INSTANCE.invoke(clone);
    }

    /** The call's result, made from copies of the values that were loaded for these items. */
    final @Nullable Object copyOfResult(List<Item> loaded, List<@Nullable Object> values) {
        Map<Object, @Nullable Object> copies = new HashMap<>();
        for (int i = 0; i < loaded.size(); i++) {
            PreparedValue prepared = method.typedCache().store().prepare(values.get(i));
            copies.put(
                    loaded.get(i).key(), prepared.isShareable() ? CopyOnRead.open(prepared.content()) : values.get(i));
        }
        return assemble(Arrays.stream(keys).<@Nullable Object>map(copies::get).toList());
    }

    /** Whether the scope and these items' keys, worked out again on this thread, are what they were for the caller. */
    final boolean hasSameScopeAndKeys(List<Item> some) {
        return Objects.equals(method.scope(), scope) && some.stream().allMatch(this::hasSameKey);
    }

    final boolean hasSameKey(Item item) {
        return item.key().equals(method.keyOf(scope, item.methodArguments()));
    }

    /**
     * Whether the read that begins now loads anew, because {@code Stampede.refresh} made the call. A publisher that
     * outlives the block does so only for its first subscriber.
     */
    final boolean beginsRefresh() {
        if (refresh == null || (hasRefreshed && refresh.hasEnded())) {
            return false;
        }
        hasRefreshed = true;
        return true;
    }

    final @Nullable RefreshBlock refreshBlock() {
        return refresh;
    }

    final boolean isInRefreshBlock() {
        return refresh != null;
    }

    final @Nullable String scope() {
        return scope;
    }

    final Address address(Item item) {
        return method.address(scope, item);
    }

    final MethodInvocation invocation() {
        return invocation;
    }

    final CachedMethod method() {
        return method;
    }

    final List<Item> items() {
        return keys.length == 1
                ? List.of(item(0))
                : IntStream.range(0, keys.length).mapToObj(this::item).toList();
    }

    /** The call's own array, which nobody may change. */
    final Object[] keys() {
        return keys;
    }

    final @Nullable Object[] originalArguments() {
        return invocation.getArguments();
    }
}
