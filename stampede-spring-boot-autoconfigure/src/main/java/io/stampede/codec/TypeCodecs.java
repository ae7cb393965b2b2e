package io.stampede.codec;

import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.Iterator;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Finds the codec for a class. A class whose instances cannot be rebuilt faithfully gets one that always fails. */
final class TypeCodecs {

    private static final ClassValue<TypeCodec> CODECS = new ClassValue<>() {
        @Override
        protected TypeCodec computeValue(Class<?> type) {
            return choose(type);
        }
    };

    private TypeCodecs() {}

    static TypeCodec of(Class<?> type) {
        return CODECS.get(type);
    }

    private static TypeCodec choose(Class<?> type) {
        TypeCodec builtIn = BuiltIns.of(type);
        if (builtIn != null) {
            return builtIn;
        }
        if (Enum.class.isAssignableFrom(type)) {
            return type.isEnum() ? new EnumCodec(type) : of(Objects.requireNonNull(type.getSuperclass()));
        }
        String fault = faultOf(type);
        if (fault != null) {
            return new Unsupported(type.getName() + " " + fault);
        }
        return type.isRecord() ? new RecordCodec(type) : new ObjectCodec(type);
    }

    private static @Nullable String faultOf(Class<?> type) {
        String name = type.getName();
        if (type.isHidden() || type.isSynthetic()) {
            return "is a lambda, not data";
        }
        if (Proxy.isProxyClass(type) || name.contains("CGLIB$$") || name.contains("$HibernateProxy")) {
            return "is a proxy. Return a record or a class in its place";
        }
        if (AutoCloseable.class.isAssignableFrom(type) || Iterator.class.isAssignableFrom(type)) {
            return "is a resource or can be read only once. Return its contents in its place";
        }
        if (Fields.isJdk(type)) {
            return "is not one of the JDK's value types, and stampede.redis.allowed-packages cannot add it."
                    + " Return plain data in its place, or set a serializer";
        }
        if (Modifier.isAbstract(type.getModifiers())) {
            return "is abstract";
        }
        return ObjectCodec.faultOf(type);
    }

    private record Unsupported(String reason) implements TypeCodec {

        @Override
        public Identity identity() {
            return Identity.NONE;
        }

        @Override
        public void write(GraphWriter out, Object value) {
            throw new UnsupportedValueException(reason);
        }

        @Override
        public Object read(GraphReader in) {
            throw new UnsupportedValueException(reason);
        }
    }
}
