package io.stampede.redis.codec;

import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.Iterator;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Finds the form of a class, and refuses those whose instances cannot be rebuilt faithfully. */
final class Forms {

    private static final ClassValue<Form> FORMS = new ClassValue<>() {
        @Override
        protected Form computeValue(Class<?> type) {
            return choose(type);
        }
    };

    private Forms() {}

    static Form of(Class<?> type) {
        return FORMS.get(type);
    }

    private static Form choose(Class<?> type) {
        Form builtIn = BuiltIns.of(type);
        if (builtIn != null) {
            return builtIn;
        }
        if (Enum.class.isAssignableFrom(type)) {
            return type.isEnum() ? new EnumForm(type) : of(Objects.requireNonNull(type.getSuperclass()));
        }
        String fault = faultOf(type);
        if (fault != null) {
            return new Refused(type.getName() + " " + fault);
        }
        return type.isRecord() ? new RecordForm(type) : new ObjectForm(type);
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
        return ObjectForm.faultOf(type);
    }

    private record Refused(String reason) implements Form {

        @Override
        public Identity identity() {
            return Identity.NONE;
        }

        @Override
        public void write(GraphWriter out, Object value) {
            throw new Refusal(reason);
        }

        @Override
        public Object read(GraphReader in) {
            throw new Refusal(reason);
        }
    }
}
