"""The steps of annotation. Each folder holds one, with its inference, its training and its storage.

A component is called with the ``Analysis`` of a batch, and adds to it. One that is learned also has ``FILES``,
``to_files`` and ``from_files``. ``Model.components`` lists them in order.
"""
