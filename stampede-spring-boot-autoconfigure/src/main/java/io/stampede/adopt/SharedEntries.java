package io.stampede.adopt;

import io.stampede.annotation.CachedOperation;
import io.stampede.annotation.ReturnType;
import java.lang.reflect.Type;
import java.util.List;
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
}
