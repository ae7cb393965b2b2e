package io.stampede.model;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.Map;
import java.util.regex.Pattern;
import org.springframework.util.ReflectionUtils;

/**
 * Tells a client, such as a {@code RestClient} or a {@code JdbcTemplate}, from data that merely refers to one.
 *
 * <p>A client is there to do things: it has more operations than accessors, and no {@code equals} of its own. Since a
 * rich domain object may look like that too, a client also needs a second sign. Either one of its types is named for
 * such a role and it holds more than data, or it keeps a connection or another client, has no collection, and lets nobody
 * at its state. In doubt a class counts as data, because a copied client still shares its connections, whereas shared
 * data lets callers see each other's changes.
 */
final class Clients {

    private static final Pattern ROLE = Pattern.compile(
            ".*(Client|Template|Operations|Factory|Mapper|Service|Repository|Manager|Registry|Resolver|Cache|Pool)");
    private static final Pattern GETTER = Pattern.compile("(get|is|has)[A-Z].*");
    private static final Pattern SETTER = Pattern.compile("set[A-Z].*");

    /** How many clients may lie between a client and its connection. */
    private static final int MAX_DEPTH = 3;

    private Clients() {}

    static boolean isClient(Class<?> type) {
        try {
            return isClient(type, MAX_DEPTH);
        } catch (NoClassDefFoundError e) {
            return false; // a method names a class of a library that the application does not have
        }
    }

    private static boolean isClient(Class<?> type, int depth) {
        if (type.isRecord() || type.isHidden() || isContainer(type) || Throwable.class.isAssignableFrom(type)) {
            return false;
        }
        return ((isNamedForRole(type) && !holdsOnlyData(type))
                        || (depth > 0 && !Types.isClosed(type) && keepsConnection(type, depth) && hidesState(type)))
                && isMostlyOperations(type);
    }

    private static boolean isNamedForRole(Class<?> type) {
        return Types.hierarchy(type).stream()
                .anyMatch(each -> ROLE.matcher(each.getName()).matches());
    }

    /** An {@code EmailTemplate} or a {@code Manager} of employees has the name of a client, but works with nothing. */
    private static boolean holdsOnlyData(Class<?> type) {
        return !Modifier.isAbstract(type.getModifiers())
                && !Types.isClosed(type)
                && !Proxy.isProxyClass(type)
                && Types.fields(type)
                        .map(Field::getType)
                        .noneMatch(held -> !held.isAssignableFrom(type) && isCollaborator(held));
    }

    /** Whether a field of this type holds something that does work, or that threads are meant to share. */
    private static boolean isCollaborator(Class<?> held) {
        if (Sharing.isResource(held) || held.getPackageName().equals("java.util.concurrent")) {
            return true;
        }
        return !Types.isClosed(held)
                && !held.isEnum()
                && !held.isRecord()
                && !held.isArray()
                && (isNamedForRole(held) || (Modifier.isAbstract(held.getModifiers()) && !isContainer(held)));
    }

    private static boolean keepsConnection(Class<?> type, int depth) {
        return Types.fields(type)
                .map(Field::getType)
                .anyMatch(held -> Sharing.isConnected(held) || isClient(held, depth - 1));
    }

    private static boolean hidesState(Class<?> type) {
        return Types.fields(type)
                        .allMatch(field -> !isContainer(field.getType())
                                && (Modifier.isPrivate(field.getModifiers()) || Types.isFinal(field)))
                && Arrays.stream(type.getMethods())
                        .noneMatch(method ->
                                isSetter(method) || (isAccessor(type, method) && isContainer(method.getReturnType())));
    }

    private static boolean isMostlyOperations(Class<?> type) {
        long balance = -Types.fields(type)
                .filter(field -> Modifier.isPublic(field.getModifiers()))
                .count();
        for (Method method : type.getMethods()) {
            if (ReflectionUtils.isEqualsMethod(method)
                    && method.getDeclaringClass() != Object.class
                    && !Proxy.isProxyClass(type)) {
                return false;
            }
            if (!ReflectionUtils.isObjectMethod(method)
                    && !Modifier.isStatic(method.getModifiers())
                    && !method.isSynthetic()) {
                balance += isAccessor(type, method) ? -1 : 1;
            }
        }
        return balance > 0;
    }

    private static boolean isAccessor(Class<?> type, Method method) {
        return isSetter(method)
                || (method.getParameterCount() == 0
                        && GETTER.matcher(method.getName()).matches())
                || ReflectionUtils.findField(type, method.getName()) != null;
    }

    private static boolean isSetter(Method method) {
        return method.getParameterCount() == 1
                && SETTER.matcher(method.getName()).matches();
    }

    private static boolean isContainer(Class<?> type) {
        return type.isArray() || Iterable.class.isAssignableFrom(type) || Map.class.isAssignableFrom(type);
    }
}
