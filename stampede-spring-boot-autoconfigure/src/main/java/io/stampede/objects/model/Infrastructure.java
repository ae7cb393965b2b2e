package io.stampede.objects.model;

/**
 * Marks a class of Stampede's own that an entry may refer to, such as the codec that decodes it. Evicting the entry would
 * not free such an object, so it does not count towards the entry's size.
 */
public interface Infrastructure {}
