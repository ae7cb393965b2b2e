package io.stampede.objects.model;

import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;

/**
 * A field of another library that has no getter. Any release of that library may rename it, so a read that fails logs
 * one warning, and its caller goes on without the value.
 */
public final class PrivateField<T> {

    private static final Log log = LogFactory.getLog(PrivateField.class);

    private final String name;
    private final Class<T> type;
    private final String consequence;
    private final AtomicBoolean warned = new AtomicBoolean();

    /** @param consequence a sentence that tells the user what works less well without the field */
    public PrivateField(String name, Class<T> type, String consequence) {
        this.name = name;
        this.type = type;
        this.consequence = consequence;
    }

    /** Returns null if the field is missing, closed to reflection, empty or of another type. */
    public @Nullable T of(Object owner) {
        RuntimeException failure = null;
        try {
            Object value = new DirectFieldAccessor(owner).getPropertyValue(name);
            if (type.isInstance(value)) {
                return type.cast(value);
            }
        } catch (RuntimeException e) {
            failure = e;
        }
        if (!warned.getAndSet(true)) {
            log.warn(
                    "Stampede cannot read the field '" + name + "' of "
                            + owner.getClass().getName() + ". " + consequence,
                    failure);
        }
        return null;
    }
}
