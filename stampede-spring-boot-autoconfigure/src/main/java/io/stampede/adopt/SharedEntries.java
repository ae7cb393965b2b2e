package io.stampede.adopt;

import io.stampede.annotation.CachedOperation;
import io.stampede.annotation.ReturnType;
import io.stampede.key.KeyShapes;
import java.lang.reflect.Type;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/**
 * Works out which entries one reader of an adopted cache uses, so that it shares them with the same methods as under
 * Spring.
 *
 * @param readers all that are known of the cache
 */
record SharedEntries(CachedOperation reader, List<CachedOperation> readers) {

    /** The widest of the readers' value types that includes this reader's. A method of a subtype shares its entries. */
    Type valueType() {
        return valueType(reader);
    }

    private Type valueType(CachedOperation one) {
        Type widest = ownType(one);
        for (CachedOperation other : readers) {
            ResolvableType wider = ResolvableType.forType(ownType(other));
            ResolvableType own = ResolvableType.forType(widest);
            if (widest != Void.class && wider.isAssignableFrom(own) && !own.isAssignableFrom(wider)) {
                widest = ownType(other);
            }
        }
        return widest;
    }

    private static Type ownType(CachedOperation one) {
        Type type = ReturnType.of(one.operation()).value();
        return type instanceof Class<?> plain
                ? plain == void.class ? Void.class : ClassUtils.resolvePrimitiveIfNecessary(plain)
                : type;
    }

    /**
     * Names entries of the reader's own, if another reader has keys that Spring tells from its keys and Stampede does not.
     * Examples are {@code 42} and {@code 42L}, or no arguments and an empty list. Otherwise it is null.
     */
    @Nullable
    String owner() {
        List<Class<?>> types = reader.keys().types();
        String shape = shape(reader);
        boolean confusable = !types.contains(Object.class)
                && readers.stream()
                        .filter(other -> !other.keys().types().contains(Object.class))
                        .filter(other ->
                                KeyShapes.canCoincide(types, other.keys().types()))
                        .filter(other -> !shape(other).equals(shape))
                        .anyMatch(other -> valueType(other).equals(valueType()));
        return confusable ? "keys " + shape : null;
    }

    /** The parts of a key's type that matter to {@code equals} and not to its content. */
    private static String shape(CachedOperation one) {
        List<Class<?>> types = one.keys().types();
        boolean simpleKey = one.keys().isImplicit() && types.size() != 1;
        return (simpleKey ? "SimpleKey" : "")
                + types.stream()
                        .map(ClassUtils::resolvePrimitiveIfNecessary)
                        .map(type -> Number.class.isAssignableFrom(type) || type.isArray()
                                ? type.getSimpleName()
                                : Collection.class.isAssignableFrom(type) ? "Collection" : "Object")
                        .toList();
    }
}
