package io.stampede.objects.copy;

import io.stampede.objects.model.Infrastructure;
import org.jspecify.annotations.Nullable;

/**
 * Copies the objects of one class, one object at a time. It never descends into an object's <em>parts</em>, which are
 * the objects that it refers to: a {@link CopyPlan} has them copied first, and says where their copies are.
 *
 * <p>The methods that make a copy take four arguments. {@code master} is what {@link #master} returned. {@code made}
 * holds the objects of this copy so far. {@code links[at + n]} is the place in {@code made} of part {@code n}, or
 * negative if that part is shared and so is in the master. If {@code at} is negative, all parts are shared.
 */
abstract class ClassCopier implements Infrastructure {

    static final @Nullable Object[] NO_PARTS = {};

    /** The copier for this very object, or null. Objects of one class may differ, as maps in access order do. */
    @Nullable
    ClassCopier forObject(Object original) {
        return this;
    }

    /** The object's parts, in a new array. */
    abstract @Nullable Object[] parts(Object original);

    /** Whether the object always keeps the same parts. It is then immutable if they are. */
    boolean isUnchangeable(Object original) {
        return false;
    }

    /** Whether making the object calls methods of this part, such as {@code hashCode}, so that it must be complete. */
    boolean inspects(int part) {
        return false;
    }

    /** Whether this part is the value of one of the object's fields. */
    boolean isField(int part) {
        return false;
    }

    /**
     * What copies are made from. Nobody else may be able to change it.
     *
     * @param shared the parts, with null in place of each that is copied
     */
    Object master(Object original, @Nullable Object[] shared) {
        return shared;
    }

    abstract Object copy(Object master, @Nullable Object[] made, int[] links, int at);

    /** One part of a copy: the shared one, or else its copy. */
    static @Nullable Object part(int part, @Nullable Object shared, @Nullable Object[] made, int[] links, int at) {
        int link = at < 0 ? -1 : links[at + part];
        return link < 0 ? shared : made[link];
    }

    /** All the parts of a copy, in a new array. */
    static @Nullable Object[] allParts(Object master, @Nullable Object[] made, int[] links, int at) {
        @Nullable Object[] parts = ((Object[]) master).clone();
        for (int i = 0; at >= 0 && i < parts.length; i++) {
            parts[i] = part(i, parts[i], made, links, at);
        }
        return parts;
    }

    /** A copier whose objects can exist before their parts do. Every cycle of references needs one of these. */
    abstract static class Fillable extends ClassCopier {

        abstract Object allocate(Object master);

        abstract void fill(Object target, Object master, @Nullable Object[] made, int[] links, int at);

        @Override
        Object copy(Object master, @Nullable Object[] made, int[] links, int at) {
            Object target = allocate(master);
            fill(target, master, made, links, at);
            return target;
        }
    }
}
