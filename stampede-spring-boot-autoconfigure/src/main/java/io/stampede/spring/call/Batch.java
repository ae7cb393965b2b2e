package io.stampede.spring.call;

import io.stampede.core.policy.SetupException;
import io.stampede.objects.key.Keys;
import io.stampede.spring.call.KeyedCall.Item;
import io.stampede.spring.method.BatchParameter;
import io.stampede.spring.method.MethodArguments;
import io.stampede.spring.method.Operation;
import io.stampede.spring.method.ReturnType;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.core.CollectionFactory;
import org.springframework.core.ResolvableType;

/** The shape of a {@code @StampedeBatch} method: a collection of ids goes in, and a map comes out. */
final class Batch {

    /** Redis reads a batch in one script, and serves no other client while that runs. */
    private static final int MAX_IDS = 10_000;

    /**
     * Stands in for the value of an id that the method's map lacks, if that map also has keys which are none of the ids. One
     * of those may be the id in another spelling, so the id is not taken for absent, and the caller gets the whole map.
     */
    record UnmatchedIds(Map<?, ?> returned) {}

    private final Operation operation;
    private final int position;
    private final BatchParameter parameter;
    private final Class<?> mapType;
    private final Type valueType;

    Batch(Operation operation, Type result) {
        this.operation = operation;
        BatchParameter found = BatchParameter.find(operation);
        mapType = ReturnType.raw(result);
        if (found == null || !Map.class.isAssignableFrom(mapType)) {
            throw malformed(null);
        }
        parameter = found;
        position = found.position();
        ResolvableType declared = ResolvableType.forType(result);
        boolean plainMap = mapType.getName().startsWith("java.") && declared.getGenerics().length == 2;
        valueType = ReturnType.argument(
                plainMap ? result : resolved(declared.asMap()).getType(), 1);
        Class<?> keyType = declared.asMap().getGeneric(0).toClass();
        if (!keyType.isAssignableFrom(found.idType()) && !found.idType().isAssignableFrom(keyType)) {
            throw new SetupException(
                    operation + " takes ids of type " + found.idType().getSimpleName()
                            + ", but its map has keys of type " + keyType.getSimpleName() + ".",
                    "Make the ids the keys of its map.");
        }
        try {
            newIds(0);
            newMap(0);
        } catch (IllegalArgumentException e) {
            throw malformed(e);
        }
    }

    /**
     * Replaces the type's variables with what they stand for. As a map, a {@code MultiValueMap<Long, Order>} is a {@code
     * Map<K, List<V>>}, which becomes {@code Map<Long, List<Order>>}.
     */
    private static ResolvableType resolved(ResolvableType type) {
        boolean variable = type.getType() instanceof TypeVariable<?>;
        if (!variable && !(type.getType() instanceof ParameterizedType)) {
            return type;
        }
        if (!type.hasGenerics() || (variable && type.hasUnresolvableGenerics())) {
            return ResolvableType.forClass(type.toClass());
        }
        return ResolvableType.forClassWithGenerics(
                type.toClass(),
                Arrays.stream(type.getGenerics()).map(Batch::resolved).toArray(ResolvableType[]::new));
    }

    private SetupException malformed(@Nullable Throwable cause) {
        return new SetupException(
                operation + " has @StampedeBatch, but is not a batch.",
                "Give it exactly one Collection, List or Set parameter, and have it return a Map.",
                cause);
    }

    @SuppressWarnings("NullAway") // an id may be null, if the collection allows that
    private Collection<@Nullable Object> newIds(int size) {
        return CollectionFactory.createCollection(parameter.collectionType(), parameter.idType(), size);
    }

    @SuppressWarnings("NullAway") // an id may be null, if the map allows that
    private Map<@Nullable Object, Object> newMap(int size) {
        // A hash map grows when it is three quarters full.
        return CollectionFactory.createMap(mapType, parameter.idType(), size * 4 / 3 + 1);
    }

    Type valueType() {
        return valueType;
    }

    BatchParameter parameter() {
        return parameter;
    }

    boolean lacksIds(MethodInvocation invocation) {
        return invocation.getArguments()[position] == null;
    }

    /** Works out a key for each of the call's ids. */
    KeyedCall call(
            CachedMethod method, MethodInvocation invocation, @Nullable String scope, MethodArguments methodArguments) {
        @Nullable Object[] ids = parameter.ids(methodArguments);
        if (ids.length > MAX_IDS) {
            throw new IllegalArgumentException(operation + " was called with " + ids.length
                    + " ids, and a batch takes at most " + MAX_IDS + ". Split the call.");
        }
        @Nullable Object[] sources = new Object[ids.length];
        Object[] keys = new Object[ids.length];
        for (int i = 0; i < ids.length; i++) {
            sources[i] = method.sourceOf(ids[i], methodArguments, position);
            keys[i] = method.key(scope, sources[i]);
        }
        return call(method, invocation, scope, methodArguments, ids, sources, keys);
    }

    /** A call for these ids, whose keys are known. */
    KeyedCall restore(
            CachedMethod method,
            MethodInvocation invocation,
            @Nullable String scope,
            MethodArguments methodArguments,
            List<Object> keys,
            List<?> ids) {
        return call(method, invocation, scope, methodArguments, ids.toArray(), new Object[ids.size()], keys.toArray());
    }

    private KeyedCall call(
            CachedMethod method,
            MethodInvocation invocation,
            @Nullable String scope,
            MethodArguments methodArguments,
            @Nullable Object[] ids,
            @Nullable Object[] sources,
            Object[] keys) {
        return new KeyedCall(method, invocation, scope, keys) {
            @Override
            Item item(int index) {
                return new Item(methodArguments.with(position, ids[index]), ids[index], sources[index], keys()[index]);
            }

            @Override
            @Nullable
            Object[] argumentsFor(List<Item> missing) {
                Collection<@Nullable Object> wanted = newIds(missing.size());
                missing.forEach(item -> wanted.add(item.id()));
                return new MethodArguments(null, invocation.getArguments())
                        .with(position, wanted)
                        .arguments();
            }

            @Override
            List<@Nullable Object> split(List<Item> loaded, @Nullable Object result) {
                Map<?, ?> map = result instanceof Map<?, ?> returned ? returned : Map.of();
                Map<Object, @Nullable Object> byContent = new HashMap<>();
                map.forEach((id, value) -> byContent.put(Keys.orUnusable(id), value));
                byContent.remove(Keys.UNUSABLE);
                List<@Nullable Object> values = new ArrayList<>();
                List<Integer> lacking = new ArrayList<>();
                for (Item item : loaded) {
                    Object key = Keys.orUnusable(item.id());
                    Object value = byContent.containsKey(key) ? byContent.get(key) : findEqual(map, item.id());
                    if (value == null && !byContent.containsKey(key)) {
                        lacking.add(values.size());
                    }
                    values.add(value);
                }
                if (!lacking.isEmpty() && map.size() > loaded.size() - lacking.size()) {
                    lacking.forEach(index -> values.set(index, new UnmatchedIds(map)));
                }
                return values;
            }

            @Override
            Object assemble(List<@Nullable Object> values) {
                Map<@Nullable Object, Object> map = newMap(ids.length);
                List<Map<?, ?>> whole = new ArrayList<>(0);
                for (int i = 0; i < ids.length; i++) {
                    Object value = values.get(i);
                    if (value instanceof UnmatchedIds unmatched) {
                        if (whole.stream().noneMatch(known -> known == unmatched.returned)) {
                            whole.add(unmatched.returned);
                        }
                    } else if (value != null) {
                        map.put(ids[i], value);
                    }
                }
                whole.forEach(returned -> returned.forEach((key, value) -> {
                    if (value != null) {
                        map.put(key, value);
                    }
                }));
                return map;
            }
        };
    }

    /** The method may answer under an id that equals the given one but has other content, as a fresh entity has. */
    private static @Nullable Object findEqual(Map<?, ?> map, @Nullable Object id) {
        try {
            return id == null ? null : map.get(id);
        } catch (ClassCastException ofAnotherType) {
            return null;
        }
    }
}
