"""Reading by rule how often, when and at what age something happened."""
