package io.stampede.spring.method;

import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;

/** The parameter of a {@code @StampedeBatch} method that holds its ids. */
public record BatchParameter(int position, Class<?> collectionType, Class<?> idType) {

    /** Returns null unless the method has exactly one parameter that is a collection. */
    public static @Nullable BatchParameter find(Operation operation) {
        Class<?>[] parameters = operation.method().getParameterTypes();
        int[] collections = IntStream.range(0, parameters.length)
                .filter(i -> Collection.class.isAssignableFrom(parameters[i]))
                .toArray();
        if (collections.length != 1) {
            return null;
        }
        int position = collections[0];
        Class<?> idType = ResolvableType.forMethodParameter(operation.method(), position, operation.owner())
                .asCollection()
                .getGeneric(0)
                .toClass();
        return new BatchParameter(position, parameters[position], idType);
    }

    /** The types that form a key, with one id in place of the collection. */
    public List<Class<?>> keyTypes(List<Class<?>> declared) {
        return declared.stream()
                .<Class<?>>map(type -> type == collectionType ? idType : type)
                .toList();
    }

    /** The ids of a call as they are now. A collection that is null has none. */
    public @Nullable Object[] ids(MethodArguments methodArguments) {
        Collection<?> given = (Collection<?>) methodArguments.arguments()[position];
        return given == null ? new Object[0] : given.toArray();
    }

    /** The call's arguments once for each id, with that id in place of the collection. */
    public List<MethodArguments> forEachId(MethodArguments methodArguments) {
        return Arrays.stream(ids(methodArguments))
                .map(id -> methodArguments.with(position, id))
                .toList();
    }
}
